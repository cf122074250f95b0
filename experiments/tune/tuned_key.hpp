#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "experiments/spec/study/study.hpp"

namespace farm::experiments {

/// A key of `tune.keys`, with its values laid out along positions from 0 to 1.
class TunedKey {
 public:
  /// From `{from, to}`, or from whatever a sweep takes. `spec` is the checked spec as it stands. Throws InputError.
  TunedKey(const Type& root, const Entry& entry, const Value& spec);

  const KeyPath& path() const { return *path_; }
  /// Whether near positions hold similar values.
  bool is_ordered() const;
  /// A range gives round values: about three digits, or whole minutes, hours or days.
  SweptValue at(double position) const;
  /// All listed values, or the ends of a range.
  Dimension outline() const { return {.key = path_, .levels = levels_}; }

  /// The value in the spec as it stands, or else the key's default. Absent if neither is known.
  const Value& current() const { return current_; }
  /// Nothing if that value is not among those to try.
  std::optional<double> current_position() const { return current_position_; }

 private:
  void read_range(const Value& range);
  std::optional<double> position_of(const Value& checked) const;
  double scaled(double amount) const;
  double rounded(double amount) const;

  std::shared_ptr<const KeyPath> path_;
  std::vector<SweptValue> levels_;
  bool is_range_ = false;
  double from_ = 0;
  double to_ = 0;
  std::optional<double> log_shift_;  ///< Positions are even in log(amount + this). Without it, in the amount.
  Value current_;
  std::optional<double> current_position_;
};

/// A position for each tuned key.
using Point = std::vector<double>;

}  // namespace farm::experiments
