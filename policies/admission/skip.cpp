#include "policies/admission/queue_scan.hpp"
#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

class Skip final : public Admission {
  void admit(Dispatcher& dispatcher) override {
    if (!dispatcher.preempts()) return fill_gaps(dispatcher);
    dispatcher.repeat_after_stops([&] { make_room(dispatcher); });
  }

  bool needs_room() const override { return true; }

  [[gnu::flatten]] void fill_gaps(Dispatcher& dispatcher) {
    scan_.open(dispatcher, dispatcher.view().space().free_gpus(),
               [&](const SubQueue& subqueue) { return dispatcher.might_place(subqueue) ? never : QueueScan::closed; });
    while (const Waiting next = scan_.next())
      dispatcher.try_start(next.job) ? scan_.pass_started() : scan_.close_subqueue();
  }

  /// Ends at the first stop, so that the next pass gives the victims their turn before the jobs behind them.
  void make_room(Dispatcher& dispatcher) {
    scan_.open(dispatcher, unlimited, [](const SubQueue&) { return never; });
    while (const Waiting next = scan_.next()) {
      const int running = dispatcher.view().running_count();
      const bool started = dispatcher.try_start_or_preempt(next.job);
      if (started && dispatcher.view().running_count() <= running) return;
      started ? scan_.pass() : scan_.close_subqueue();
    }
  }

  QueueScan scan_;
};

}  // namespace

Part skip_admission() {
  return {"skip", "Every job that fits starts, in order, so large jobs may starve", maker<Admission, Skip>()};
}

}  // namespace farm::policies
