#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace farm::experiments {

/// Lets runs start, first come first served, while their memory fits a budget. One that exceeds it runs alone.
class MemoryGate {
 public:
  explicit MemoryGate(std::int64_t budget) : budget_(budget) {}

  std::int64_t budget() const { return budget_; }

  /// Waits for room, and holds it while it lives.
  class Pass {
   public:
    Pass(MemoryGate& gate, std::int64_t bytes) : gate_(gate), bytes_(bytes) {
      std::unique_lock lock(gate.mutex_);
      const std::uint64_t ticket = gate.tickets_++;
      gate.changed_.wait(
          lock, [&] { return ticket == gate.served_ && (gate.used_ == 0 || bytes <= gate.budget_ - gate.used_); });
      ++gate.served_;
      gate.used_ += bytes;
      gate.changed_.notify_all();
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() {
      const std::lock_guard lock(gate_.mutex_);
      gate_.used_ -= bytes_;
      gate_.changed_.notify_all();
    }

   private:
    MemoryGate& gate_;
    std::int64_t bytes_;
  };

 private:
  std::int64_t budget_;
  std::int64_t used_ = 0;
  std::uint64_t tickets_ = 0;
  std::uint64_t served_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace farm::experiments
