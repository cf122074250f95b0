#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "experiments/python/session.hpp"

namespace farm::python {

/// What a learning agent sees of a run, and what its actions mean: the first `slots` waiting jobs by arrival. Action i
/// starts the job in slot i, and action `slots` waits for the next decision. farm/gym.py names the features.
struct Window {
  using Queued = Session::Queued;
  static constexpr std::size_t features = 6;

  Session& session;
  std::size_t slots;

  [[gnu::flatten]] bool has_choice() const {
    const View& view = session.view();
    return view.queue().least_gpus() <= view.space().free_gpus() &&
           session.find_waiting(slots, [&](const Queued& queued) { return session.can_start(queued); });
  }
  /// With nothing running, no decision may ever come again.
  bool may_wait() const { return session.view().running_count() > 0; }

  /// Says whether a job started. An action that the mask forbids waits, or else starts the first job that can.
  bool act(std::size_t action) const {
    std::size_t slot = 0;
    JobId chosen = no_job;
    const auto choose = [&](const Queued& queued) {
      if (session.can_start(queued)) chosen = queued.job;
      return chosen != no_job;
    };
    if (action < slots) {
      session.find_waiting(action + 1, [&](const Queued& queued) { return slot++ == action && choose(queued); });
    }
    if (chosen == no_job && (may_wait() || !session.find_waiting(slots, choose))) return false;
    return session.try_start(chosen);
  }

  /// Fills a row of features for each job, and the mask. Both must hold zeros.
  [[gnu::flatten]] void observe(std::span<float> rows, std::span<std::int8_t> mask) const {
    const View& view = session.view();
    const auto squashed = [](SimTime time) {
      constexpr float hour = 3.6e9F;
      const auto ticks = static_cast<float>(time.count());
      return ticks / (ticks + hour);
    };
    const auto capacity = static_cast<float>(view.cluster().capacity());
    const float free = static_cast<float>(view.space().free_gpus()) / capacity;
    std::size_t slot = 0;
    session.find_waiting(slots, [&](const Queued& queued) {
      const JobId job = queued.job;
      const bool can_start = session.can_start(queued);
      const std::span<float> row = rows.subspan(slot * features, features);
      row[0] = 1;
      row[1] = can_start ? 1 : 0;
      row[2] = squashed(view.now() - view.job(job).arrival - view.time_run(job));
      row[3] = squashed(view.time_needed(job));
      row[4] = std::min(static_cast<float>(queued.gpus) / capacity, 1.0F);
      row[5] = free;
      mask[slot++] = can_start ? 1 : 0;
      return false;
    });
    mask[slots] = may_wait() || !has_choice() ? 1 : 0;
  }
};

}  // namespace farm::python
