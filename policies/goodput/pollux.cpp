#include "policies/goodput/knapsack_allocator.hpp"

namespace farm::policies {
namespace {

/// Qiao et al. (OSDI 2021). The greatest harmonic mean of speed-ups is the least sum of their inverses.
class Pollux final : public KnapsackAllocator {
 public:
  Pollux(const View& view, const Options& options)
      : KnapsackAllocator(view, options, {}, {}), starts_slowly_(options.is_on("slow_start")) {}

 private:
  void add_offers(ActiveJob& job, Knapsack& knapsack) override {
    // The authors' constants, which make a job without GPUs very costly, but not infinitely so.
    const double scale = 0.25 / fair_speed(job);
    const auto cost_of = [&](double speed) { return 1 / (speed * scale + 0.001); };
    knapsack.add_job(cost_of(0));
    if (job.held.gpus > 0) knapsack.offer(job.held.pool, job.held.gpus, cost_of(held_speed(job)));
    const double factor = restart_factor(job);
    for_each_change(job, growth_cap(job, starts_slowly_),
                    [&](Size size, double speed) { knapsack.offer(size.pool, size.gpus, cost_of(speed * factor)); });
  }

  bool starts_slowly_;
};

}  // namespace

Part pollux_policy() {
  return {"pollux",
          "Pollux: resizes jobs for the best harmonic mean of their speed-ups (OSDI 2021)\n"
          "A speed-up is a job's goodput over its goodput on an equal share of the cluster. It is told the jobs' "
          "speeds and restart costs.",
          maker<Policy, Pollux>(),
          {round_option(), slow_start_option()}};
}

}  // namespace farm::policies
