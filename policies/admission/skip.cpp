#include "policies/admission/admission.hpp"
#include "policies/admission/walk.hpp"
#include "policies/registry.hpp"

namespace farm::policies {
namespace {

class Skip final : public Admission {
  bool needs_node_names() const override { return false; }
  void admit(Dispatcher& dispatcher) override {
    if (!dispatcher.preempts()) return fill_gaps(dispatcher);
    dispatcher.repeat_after_stops([&] { make_room(dispatcher); });
  }

  [[gnu::flatten]] void fill_gaps(Dispatcher& dispatcher) {
    walk_.open(dispatcher, dispatcher.view().space().free_gpus(),
               [&](const Lane& lane) { return dispatcher.might_place(lane) ? never : Walk::closed; });
    while (const Waiting next = walk_.next())
      dispatcher.try_start(next.job) ? walk_.pass_started() : walk_.close_lane();
  }

  void make_room(Dispatcher& dispatcher) {
    walk_.open(dispatcher, unlimited, [](const Lane&) { return never; });
    while (const Waiting next = walk_.next()) {
      dispatcher.try_start_or_preempt(next.job) ? walk_.pass() : walk_.close_lane();
    }
  }

  Walk walk_;
};

}  // namespace

Part skip_admission() {
  return {"skip", "Start every job that fits, in order; large jobs may starve", maker<Admission, Skip>()};
}

}  // namespace farm::policies
