#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engine/effects/effect.hpp"
#include "engine/metrics/usage_meter.hpp"

namespace farm {

/// All that hear a run. The usage meter, which every timed run has, is told by its own type, so that it costs no
/// virtual call.
class Audience {
 public:
  /// Adds the run's effects to the observers, and makes them all its first listeners.
  Audience(RunState& state, std::vector<Observer*> observers) : state_(state), observers_(std::move(observers)) {
    if (state.has_clock()) usage_.emplace(state);
    for (const auto& effect : state.effects) observers_.push_back(effect.get());
    state.listeners.assign(observers_.begin(), observers_.end());
  }

  template <class Tell>
  void tell_observers(Tell tell) {
    if (usage_) tell(*usage_);
    for (Observer* observer : observers_) tell(*observer);
  }

  /// The observers, and then the parts of the policy that listen.
  template <class Tell>
  void tell_listeners(Tell tell) {
    if (usage_) tell(*usage_);
    for (Listener* listener : state_.listeners) tell(*listener);
  }

 private:
  const RunState& state_;
  std::optional<UsageMeter> usage_;
  std::vector<Observer*> observers_;
};

}  // namespace farm
