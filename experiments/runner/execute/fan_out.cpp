#include "experiments/runner/execute/fan_out.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "experiments/runner/execute/workers.hpp"

namespace farm::experiments {
namespace {

/// Keeps the first exception of many threads.
class FirstFault {
 public:
  explicit FirstFault(std::atomic<bool>& stop) : stop_(stop) {}

  template <class Action>
  void guard(const Action& action) noexcept {
    try {
      action();
    } catch (...) {
      if (!taken_.exchange(true)) fault_ = std::current_exception();
      stop_ = true;
    }
  }

  void rethrow() const {
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  std::atomic<bool>& stop_;
  std::atomic<bool> taken_ = false;
  std::exception_ptr fault_;
};

/// A plain thread, since an arena of one CPU has no worker to spare for it.
std::jthread start_ticking(const std::function<void()>& tick, FirstFault& fault) {
  return std::jthread([&](const std::stop_token& ended) {
    constexpr std::chrono::milliseconds period{100};
    std::mutex mutex;
    std::condition_variable_any timer;
    std::unique_lock lock(mutex);
    while (!timer.wait_for(lock, ended, period, [&] { return ended.stop_requested(); })) fault.guard(tick);
  });
}

}  // namespace

void fan_out(const FanOut& job, std::atomic<bool>& stop) {
  if (job.tasks == 0) return;
  FirstFault fault(stop);
  std::atomic<std::size_t> next = 0;
  {
    const std::jthread ticker = start_ticking(job.tick, fault);
    run_workers(static_cast<int>(std::min<std::size_t>(job.threads, job.tasks)), [&](int worker) {
      fault.guard([&] {
        for (std::size_t task = next++; task < job.tasks && !stop; task = next++) job.work(task, worker);
      });
    });
  }
  fault.rethrow();
}

}  // namespace farm::experiments
