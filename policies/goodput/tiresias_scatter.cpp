#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "policies/goodput/allocator.hpp"

namespace farm::policies {
namespace {

/// Tiresias as Pollux's simulator has it. Jobs run at the size that they ask for, on any split over nodes.
class TiresiasScatter final : public Allocator {
 public:
  TiresiasScatter(const View& view, const Options& options)
      : Allocator(view, options, {.fit = Pools::Fit::emptiest}),
        threshold_(to_seconds(options.duration("threshold"))) {}

 private:
  void on_finish(JobId job) override { demotions_.erase(job); }

  void choose(std::span<ActiveJob*> jobs, std::vector<int> room) override {
    const auto is_upper = [&](const ActiveJob* job) { return view().gpu_seconds(job->id) < threshold_; };
    // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): no address is compared.
    const std::span lower(std::stable_partition(jobs.begin(), jobs.end(), is_upper), jobs.end());
    for (const ActiveJob* job : lower) demotions_.try_emplace(job->id, view().now());
    std::ranges::stable_sort(lower, {}, [&](const ActiveJob* job) { return demotions_.at(job->id); });

    for (ActiveJob* job : jobs) {
      const int asked = profiled_gpus(view().shape_of(job->id).request);
      const int gpus = std::clamp(asked, job->least, job->allowed);
      const auto fits = [&](int pool) { return std::min(room[pool], job->most[pool]) >= gpus; };
      int pool = job->held.gpus > 0 && fits(job->held.pool) ? job->held.pool : 0;
      while (pool < pools().size() && !fits(pool)) ++pool;
      if (pool == pools().size()) continue;
      job->wanted = {pool, gpus};
      room[pool] -= gpus;
    }
  }

  double threshold_;
  std::unordered_map<JobId, SimTime> demotions_;
};

}  // namespace

Part tiresias_scatter_policy() {
  return {
      "tiresias-scatter",
      "Tiresias as in Pollux's paper: jobs keep their size, and take GPUs on any nodes\n"
      "Jobs that have had less GPU time than the threshold go first, by arrival. GPUs come from the emptiest nodes.",
      maker<Policy, TiresiasScatter>(),
      {round_option(),
       {"threshold", SimTime{std::chrono::hours{16}},
        "A job drops to the lower level once it has had this much GPU time"}}};
}

}  // namespace farm::policies
