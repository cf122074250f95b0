#include "policies/admission/queue_scan.hpp"
#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

class Skip final : public Admission {
  void admit(Dispatcher& dispatcher) override {
    if (!dispatcher.preempts()) return fill_gaps(dispatcher);
    preempt_in_order(dispatcher, scan_, [](const Waiting&) { return false; });
  }

  bool needs_room() const override { return true; }

  [[gnu::flatten]] void fill_gaps(Dispatcher& dispatcher) {
    scan_.open(dispatcher, dispatcher.view().space().free_gpus(),
               [&](const SubQueue& subqueue) { return dispatcher.might_place(subqueue) ? never : QueueScan::closed; });
    while (const Waiting next = scan_.next())
      dispatcher.try_start(next.job) ? scan_.pass_started() : scan_.close_subqueue();
  }

  QueueScan scan_;
};

}  // namespace

Part skip_admission() {
  return {"skip", "Every job that fits starts, in order, so large jobs may starve", maker<Admission, Skip>()};
}

}  // namespace farm::policies
