#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace farm::experiments {

struct FanOut {
  std::size_t tasks = 0;
  int threads = 1;
  /// Tasks start in order. `worker` is below `threads`, and has one task at a time.
  std::function<void(std::size_t task, int worker)> work;
  /// Called ten times a second from a thread of its own.
  std::function<void()> tick;
};

/// Does the tasks in task arenas, one for each NUMA node, until all are done or `stop` is set.
/// The first exception from a task or a tick sets `stop`, and is thrown here once all threads are idle.
void fan_out(const FanOut& job, std::atomic<bool>& stop);

}  // namespace farm::experiments
