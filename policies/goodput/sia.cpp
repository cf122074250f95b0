#include <algorithm>
#include <cmath>
#include <limits>

#include "policies/goodput/knapsack_allocator.hpp"

namespace farm::policies {
namespace {

/// Jayaram Subramanya et al. (SOSP 2023).
class Sia final : public KnapsackAllocator {
 public:
  Sia(const View& view, const Options& options)
      : KnapsackAllocator(view, options, {},
                          {.counts = Counts::powers_of_two, .caps_batch = options.is_on("cap_batch")}),
        starts_slowly_(options.is_on("slow_start")),
        cost_of_nothing_(options.number("wait_cost")) {}

 private:
  void add_offers(ActiveJob& job, Knapsack& knapsack) override {
    const bool is_running = job.held.gpus > 0;
    const int cap = growth_cap(job, starts_slowly_);
    double slowest = is_running ? held_speed(job) : std::numeric_limits<double>::infinity();
    for_each_change(job, cap, [&](Size /*size*/, double speed) { slowest = std::min(slowest, speed); });
    // Costs are rounded to hundredths, as the authors' are. That keeps a job from restarting for a slight gain.
    const auto cost_of = [&](double speed) {
      return std::floor(100 * std::sqrt(slowest / (speed * job.least)) + 0.5) / 100;
    };
    constexpr double tie_break = 1e-6;

    knapsack.add_job(cost_of_nothing_);
    if (is_running) knapsack.offer(job.held.pool, job.held.gpus, cost_of(held_speed(job)) - tie_break);
    const double factor = is_running ? restart_factor(job) : 1;
    const bool is_untried = starts_slowly_ && job.largest_run == 0;
    if (factor == 0) return;
    for_each_change(job, cap, [&](Size size, double speed) {
      knapsack.offer(size.pool, size.gpus, cost_of((is_untried ? slowest : speed) * factor));
    });
  }

  bool starts_slowly_;
  double cost_of_nothing_;
};

}  // namespace

Part sia_policy() {
  return {"sia",
          "Sia: chooses a GPU model and a number of GPUs for each job (SOSP 2023)\n"
          "It minimises the sum over jobs of (normalised goodput)^-0.5. It is told the jobs' speeds and restart costs.",
          maker<Policy, Sia>(),
          {round_option(),
           slow_start_option(),
           {"wait_cost", 1.1, "What a job without GPUs adds to that sum. On its slowest size it adds 1", 1.01, 1e6},
           {"cap_batch", false, "With profiles, estimate goodput at no larger batch size than the job asks for"}}};
}

}  // namespace farm::policies
