#pragma once

#include <string_view>

#include "engine/model/units.hpp"

namespace farm {

enum class Passage : std::uint8_t {
  open,
  closed_to_job,
  closed_to_longer,  ///< To the jobs of its lane, too, whose estimates are no shorter.
  closed_to_lane,    ///< To every job of the same shape and partition, until the decision ends.
};

/// A condition for starting, other than room: a quota, a power budget, headroom. An admission passes over the jobs
/// that a gate holds, as if they were not waiting.
class Gate {
 public:
  virtual ~Gate() = default;

  /// What `farm explain` calls a wait at this gate.
  virtual std::string_view name() const = 0;
  virtual Passage check(JobId job) const = 0;
  /// A job for which this is false is rejected on arrival.
  virtual bool could_ever_open(JobId /*job*/) const { return true; }
  /// Jobs with equal numbers and shapes are alike to this gate.
  virtual int partition(JobId /*job*/) const { return 0; }
};

}  // namespace farm
