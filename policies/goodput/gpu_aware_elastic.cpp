#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "policies/goodput/knapsack_allocator.hpp"

namespace farm::policies {
namespace {

/// Maximises the sum of the jobs' speed-ups, weighted towards those with little work left and those that are old. It
/// reads no estimates: the work left is judged by the finished jobs of the same class.
class GpuAwareElastic final : public KnapsackAllocator {
 public:
  GpuAwareElastic(const View& view, const Options& options)
      : KnapsackAllocator(view, options, {.also_at_events = true, .pins_restarting = false}, {.counts = Counts::any}),
        short_first_(options.number("short_first")),
        aging_(to_seconds(options.duration("aging"))),
        horizon_(to_seconds(options.duration("horizon"))),
        finished_(view.names().classes.size()) {
    if (profiles() != nullptr) profiles()->inherit_step_times(view.setup());
  }

 private:
  /// What a second of the job's work amounts to, in a unit that the jobs of its class share: the profile's progress,
  /// or else GPU-seconds at the size asked for.
  double unit_of(JobId job) const {
    return profiles() != nullptr ? profiles()->progress_per_work(job) : to_gpus(view().shape_of(job).gpus());
  }

  void on_finish(JobId job) override {
    std::vector<double>& totals = finished_[view().job(job).job_class];
    const double total = to_seconds(scaling().work_done(job)) * unit_of(job);
    if (total > 0) totals.insert(std::ranges::upper_bound(totals, total), total);
  }

  /// In seconds at the size asked for. The job is taken to be as long as the median of the finished ones that were
  /// longer than it is so far. With none, it is a quarter done at most.
  double work_left(JobId job, double least_speed) const {
    const std::vector<double>& totals = finished_[view().job(job).job_class];
    const double unit = unit_of(job);
    const double done = to_seconds(scaling().work_done(job));
    const auto longer = std::ranges::upper_bound(totals, done * unit);
    if (longer != totals.end()) return longer[(totals.end() - longer) / 2] / unit - done;
    constexpr double first_guess = 6 * 3600;  // Seconds on its fewest GPUs.
    return std::max(3 * done, first_guess * least_speed);
  }

  /// Until a class has a history, age is the best sign that a job is near its end. After that a factor without bound
  /// would only put long jobs ahead of short ones.
  double age_factor(const ActiveJob& job) const {
    constexpr std::size_t enough_history = 10;
    const double age = to_seconds(view().now() - job.arrival) / aging_;
    return 1 + (finished_[view().job(job.id).job_class].size() < enough_history ? age * age : std::min(age * age, 1.0));
  }

  void add_offers(ActiveJob& job, Knapsack& knapsack) override {
    const double fair = fair_speed(job);
    double least_speed = 0;
    for (const auto& [size, speed] : job.speeds) {
      if (size.gpus == job.least) least_speed = std::max(least_speed, speed);
    }
    const double left = work_left(job.id, least_speed);
    const double gpu_seconds = std::max(left / least_speed * job.least, 1.0);
    const double weight = std::pow(gpu_seconds, -short_first_) * age_factor(job) / fair;
    // A pause is spread over the time for which the size is likely to last, which is no less than the last one has.
    const double horizon = job.held.gpus > 0 ? std::max(horizon_, to_seconds(view().now() - job.held_since)) : horizon_;
    const auto cost_of = [&](double speed, double pause) {
      const double work = std::min(horizon * speed, left);
      return -weight * speed * work / (work + pause * speed);
    };

    knapsack.add_job(0);
    if (job.held.gpus > 0) {
      const double pause = std::max(to_seconds(job.ready_at - view().now()), 0.0);
      constexpr double tie_break = 1 + 1e-6;
      knapsack.offer(job.held.pool, job.held.gpus, cost_of(held_speed(job), pause) * tie_break);
    }
    const double restart = to_seconds(scaling().restart_cost(job.id));
    for_each_change(job, growth_cap(job, false),
                    [&](Size size, double speed) { knapsack.offer(size.pool, size.gpus, cost_of(speed, restart)); });
  }

  double short_first_;
  double aging_;
  double horizon_;
  std::vector<std::vector<double>> finished_;  ///< By class: each job's whole work, sorted.
};

}  // namespace

Part gpu_aware_elastic_policy() {
  using std::chrono::seconds;
  return {"gpu-aware-elastic",
          "farm's own: resizes jobs for short completion times\n"
          "It favours jobs that are old, or that have little work left to judge by the finished jobs of their class. "
          "It reads no estimates, and decides at arrivals and ends as well as in rounds.",
          maker<Policy, GpuAwareElastic>(),
          {round_option(),
           {"short_first", 0.4,
            "How strongly jobs with little work left are favoured: weight = (GPU time left)^-short_first", 0, 1},
           {"aging", SimTime{std::chrono::hours{6}}, "The age at which a job's weight has doubled", 1},
           {"horizon", SimTime{seconds{300}}, "The least time over which the cost of a resize is spread", 1}}};
}

}  // namespace farm::policies
