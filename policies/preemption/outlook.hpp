#pragma once

#include <cstdint>
#include <vector>

#include "engine/kernel/view.hpp"

namespace farm::policies {

/// The space as it would be if only some of the running jobs held theirs. At first none does.
///
/// It knows nothing of withdrawn capacity, so it may show too much room, and never too little.
class Outlook {
 public:
  explicit Outlook(const View& view)
      : space_(view.space().names_nodes() ? Space(view.cluster(), view.shapes()) : Space::mere_count(view.cluster())) {}

  bool fits(const Shape& shape) const { return space_.fits(shape); }
  /// Makes the job hold its space or not. It must not hold it once it has stopped.
  void set(const Running& running, bool holds) {
    if (running.slot >= std::ssize(holds_)) holds_.resize(2 * running.slot + 1);
    if (holds_[running.slot] == holds) return;
    holds_[running.slot] = holds;
    holds ? space_.take(running.allocation) : space_.give(running.allocation);
    ++changes_;
  }
  /// How often the space has changed so far.
  std::int64_t changes() const { return changes_; }

 private:
  Space space_;
  std::vector<bool> holds_;  ///< By slot.
  std::int64_t changes_ = 0;
};

}  // namespace farm::policies
