#include "policies/admission/admission.hpp"
#include "policies/admission/walk.hpp"
#include "policies/registry.hpp"

namespace farm::policies {
namespace {

class Skip final : public Admission {
  bool needs_node_names() const override { return false; }
  void admit(Dispatcher& dispatcher) override {
    dispatcher.repeat_after_stops([&] { walk_once(dispatcher); });
  }

  void walk_once(Dispatcher& dispatcher) {
    const auto within_reach = [&] { return dispatcher.preempts() ? unlimited : dispatcher.view().space().free_gpus(); };
    walk_.open(dispatcher, within_reach(), [](const Lane&) { return never; });
    while (const Waiting next = walk_.next()) {
      dispatcher.try_start_or_preempt(next.job) ? walk_.pass_within(within_reach()) : walk_.close_lane();
    }
  }

  Walk walk_;
};

}  // namespace

Part skip_admission() {
  return {"skip", "Start every job that fits, in order; large jobs may starve", maker<Admission, Skip>()};
}

}  // namespace farm::policies
