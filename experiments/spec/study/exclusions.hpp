#pragma once

#include <span>
#include <vector>

#include "experiments/spec/study/study.hpp"

namespace farm::experiments {

/// The combinations of swept values that a spec's `exclude` leaves out.
class Exclusions {
 public:
  /// Refuses a key that `written` does not sweep, and a value that it does not have. The rules then apply to `current`,
  /// the same study after the command line has changed it.
  Exclusions(const Type& root, const Value& rules, const Study& written, const Study& current);

  /// `coordinates` has a level for each dimension, or -1 where it does not apply.
  bool covers(std::span<const int> coordinates) const;
  /// The rules that can still match, by label, as a spec would give them.
  Value as_value(const Study& current) const;

 private:
  struct Condition {
    std::size_t dimension;
    std::vector<int> levels;  ///< Sorted.
  };
  std::vector<std::vector<Condition>> rules_;
};

}  // namespace farm::experiments
