// ThreadSanitizer cannot see how an uninstrumented oneTBB hands over tasks, and reports every hand-over as a race.
// Plain threads promise the same order, so all that the workers do is checked with nothing suppressed.

#include <thread>
#include <vector>

#include "experiments/runner/execute/workers.hpp"

namespace farm::experiments {

void run_workers(int threads, const std::function<void(int)>& worker) {
  std::vector<std::jthread> others;
  for (int number = 1; number < threads; ++number) others.emplace_back(worker, number);
  worker(0);
}

}  // namespace farm::experiments
