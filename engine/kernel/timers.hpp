#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <tuple>
#include <vector>

#include "engine/model/units.hpp"

namespace farm {

class Effect;

/// The effects' timers and the policy's wake-ups, earliest first. Those of one instant keep the order in which they
/// were set.
class Timers {
 public:
  struct Timer {
    SimTime time;
    std::int64_t serial;
    Effect* effect;  ///< Null for a policy's wake-up.
    std::int64_t tag;

    bool operator>(const Timer& other) const { return std::tie(time, serial) > std::tie(other.time, other.serial); }
  };

  /// `never` if there are none.
  SimTime earliest() const { return earliest_; }

  void set(SimTime time, Effect* effect, std::int64_t tag) {
    timers_.push({time, count_++, effect, tag});
    earliest_ = timers_.top().time;
  }

  Timer pop() {
    const Timer timer = timers_.top();
    timers_.pop();
    earliest_ = timers_.empty() ? never : timers_.top().time;
    return timer;
  }

 private:
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  std::int64_t count_ = 0;
  SimTime earliest_ = never;
};

}  // namespace farm
