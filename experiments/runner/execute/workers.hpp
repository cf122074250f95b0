#pragma once

#include <functional>

namespace farm::experiments {

/// Calls `worker` with each number below `threads`, all at once, in a task arena for each NUMA node. It must not throw.
void run_workers(int threads, const std::function<void(int)>& worker);

}  // namespace farm::experiments
