#include <functional>

#include "engine/effects/power/power.hpp"
#include "policies/admission/easy.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

/// Of the jobs that can start together, those with most to gain from good GPUs pick theirs first.
class FirstPick final : public Easy {
 public:
  using Stake = double (*)(const JobProfile& profile, Milli gpus, SimTime estimate);

  FirstPick(const View& view, const Options& options, Stake stake)
      : Easy(view, QueueScan::By::order),
        power_(view.find<Power>()),
        stake_(stake),
        backfills_(options.is_on("backfill")),
        window_(options.count("window")),
        max_age_(options.duration("max_age")) {
    view.setup().tells_nodes_apart = true;
  }

  void admit(Dispatcher& dispatcher) override {
    if (power_ != nullptr && dispatcher.view().queue().size() > 1) start_by_stake(dispatcher);
    if (backfills_) return Easy::admit(dispatcher);
    dispatcher.start_in_order();
  }

  WaitReason why_waiting(Dispatcher& dispatcher, JobId job) override {
    return backfills_ ? Easy::why_waiting(dispatcher, job) : WaitReason{"behind", dispatcher.first().job};
  }

 private:
  struct Pick {
    double stake;
    JobId job;
  };

  void start_by_stake(Dispatcher& dispatcher) {
    const View& view = dispatcher.view();
    const Waiting first = dispatcher.first();
    if (!first) return;
    const bool may_pass = window_ > 1 && view.now() - view.job(first.job).arrival < max_age_;
    list_picks(dispatcher, may_pass);
    std::stable_sort(picks_.begin(), picks_.end(),
                     [](const Pick& one, const Pick& other) { return one.stake > other.stake; });
    if (!may_pass && !all_fit(dispatcher)) return;
    for (const Pick& pick : picks_) {
      if (dispatcher.verdict(pick.job) == LimitVerdict::allows) dispatcher.try_start(pick.job);
    }
  }

  /// The window, or else the longest front of the queue that has room.
  void list_picks(Dispatcher& dispatcher, bool may_pass) {
    const View& view = dispatcher.view();
    Trial trial = dispatcher.actions().trial();
    picks_.clear();
    front_.open(dispatcher, unlimited, [](const SubQueue&) { return never; });
    while (const Waiting next = front_.next()) {
      if (may_pass ? std::ssize(picks_) == window_ : !take_place(dispatcher, next.job, trial)) break;
      picks_.push_back({stake_(power_->profile_of(next.job), view.shape_of(next.job).gpus(), next.estimate), next.job});
      front_.pass();
    }
  }

  /// In another order, the same jobs may not.
  bool all_fit(Dispatcher& dispatcher) const {
    Trial trial = dispatcher.actions().trial();
    return std::ranges::all_of(picks_, [&](const Pick& pick) { return take_place(dispatcher, pick.job, trial); });
  }

  static bool take_place(Dispatcher& dispatcher, JobId job, Trial& trial) {
    const Allocation* allocation = dispatcher.place(job);
    if (allocation == nullptr) return false;
    for (const Piece& piece : *allocation) trial.take(piece);
    return true;
  }

  const Power* power_;
  Stake stake_;
  bool backfills_;
  std::int64_t window_;
  SimTime max_age_;
  QueueScan front_;
  std::vector<Pick> picks_;
};

Part first_pick_part(std::string_view name, std::string_view summary, FirstPick::Stake stake) {
  return {
      name,
      summary,
      Maker<Admission>([stake](const View& view, const Options& options) {
        return std::make_unique<FirstPick>(view, options, stake);
      }),
      {{"backfill", false, "Also backfill, as easy does"},
       {"window", std::int64_t{0}, "This many jobs at the front of the queue may also start out of order", 0, 1000},
       {"max_age", SimTime{std::chrono::hours{1}}, "No job starts out of order once the first has waited this long"}},
      "power"};
}

}  // namespace

Part hungriest_first_admission() {
  return first_pick_part("hungriest-first",
                         "Of jobs that start together, the one that will use most energy per GPU is placed first",
                         [](const JobProfile& profile, Milli gpus, SimTime estimate) {
                           return profile.gpu_intensity * to_gpus(std::min(gpus, one_gpu)) * to_seconds(estimate);
                         });
}

Part sensitive_first_admission() {
  return first_pick_part("sensitive-first",
                         "Of jobs that start together, the one that suffers most from slow GPUs is placed first",
                         [](const JobProfile& profile, Milli, SimTime) { return profile.sensitivity; });
}

Part energy_match_policy() {
  return {"energy-match", "The jobs that use the most energy get the most efficient GPUs", Recipe([](const Options&) {
            return PolicyChoice{{{"hungriest-first"}, {"cpu-gpu-power"}}};
          })};
}

}  // namespace farm::policies
