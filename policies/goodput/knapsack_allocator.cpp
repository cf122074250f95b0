#include "policies/goodput/knapsack_allocator.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace farm::policies {

Option slow_start_option() {
  return {"slow_start", true, "A job starts on its fewest GPUs, and gets at most twice the most that it has run on"};
}

KnapsackAllocator::KnapsackAllocator(const View& view, const Options& options, Rules rules, Sizes sizes)
    : Allocator(view, options, rules), sizes_(sizes) {
  if (profiles() != nullptr) profiles()->tune_batches(view.setup());
}

void KnapsackAllocator::choose(std::span<ActiveJob*> jobs, std::vector<int> capacity) {
  knapsack_.reset(capacity);
  for (ActiveJob* job : jobs) add_offers(*job, knapsack_);
  knapsack_.solve();
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    const Knapsack::Offer& offer = knapsack_.taken(place);
    if (offer.gpus > 0) jobs[place]->wanted = {offer.pool, offer.gpus};
  }
  // Only the jobs that change are placed, the largest first.
  const auto changed =
      // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): no address is compared.
      std::stable_partition(jobs.begin(), jobs.end(), [](const ActiveJob* job) { return job->wanted == job->held; });
  std::ranges::stable_sort(changed, jobs.end(), std::greater{}, [](const ActiveJob* job) { return job->wanted.gpus; });
}

double KnapsackAllocator::speed(JobId job, Size size, int nodes) const {
  const TypeId type = pools()[size.pool].type;
  return sizes_.caps_batch && profiles() != nullptr ? profiles()->speed(job, type, size.gpus, nodes, true)
                                                    : scaling().speed(job, type, size.gpus, nodes);
}

double KnapsackAllocator::held_speed(ActiveJob& job) const {
  if (job.held_speed == 0) job.held_speed = speed(job.id, job.held, job.held_nodes);
  return job.held_speed;
}

// Sizes are spaced more widely as they grow, and on a large cluster from the start, so that they stay few.
int KnapsackAllocator::next_size(int gpus, int node_gpus) const {
  const bool is_large = view().cluster().device_count() > Knapsack::most_exact_gpus;
  const auto next = [&](int count) {
    if (count < (is_large ? 4 : 16)) return count + 1;
    return count + static_cast<int>(std::bit_floor(static_cast<unsigned>(count))) / (is_large ? 2 : 8);
  };
  if (sizes_.counts == Counts::any && !is_large && gpus < 16 * node_gpus) {
    return gpus < 16 ? gpus + 1 : std::min(gpus + std::max(node_gpus / 2, 1), (gpus / node_gpus + 1) * node_gpus);
  }
  if (gpus >= node_gpus) return next(gpus / node_gpus) * node_gpus;
  const auto doubled = static_cast<int>(std::bit_ceil(static_cast<unsigned>(gpus) + 1));
  return std::min(sizes_.counts == Counts::powers_of_two ? doubled : next(gpus), node_gpus);
}

void KnapsackAllocator::look_up_speeds(ActiveJob& job, int most) const {
  job.speeds.clear();
  job.speeds_up_to = most;
  for (int pool = 0; pool < pools().size(); ++pool) {
    const int last = job.most[pool];
    for (int gpus = job.least; gpus <= std::min(most, last);) {
      const Size size{pool, gpus};
      const double found = speed(job.id, size, pools()[pool].fewest_nodes(gpus));
      if (found > 0) job.speeds.push_back({size, found});
      gpus = gpus == last ? last + 1 : std::min(next_size(gpus, pools()[pool].node_gpus), last);
    }
  }
}

double KnapsackAllocator::fair_speed(ActiveJob& job) const {
  const int share = std::max(fair_share(), job.least);
  if (job.speeds_up_to < share) look_up_speeds(job, share);
  double fastest = 0;
  for (const auto& [size, speed] : job.speeds) {
    if (size.gpus <= share) fastest = std::max(fastest, speed);
  }
  return fastest;
}

int KnapsackAllocator::growth_cap(const ActiveJob& job, bool starts_slowly) const {
  // A job is seldom worth more, and to leave such sizes out keeps a decision's work in step with the cluster.
  constexpr int most_fair_shares = 16;
  const int cap = starts_slowly ? 2 * job.largest_run : most_fair_shares * fair_share();
  return std::clamp(cap, job.least, job.allowed);
}

double KnapsackAllocator::restart_factor(const ActiveJob& job) const {
  const double cost = to_seconds(scaling().restart_cost(job.id));
  const double age = to_seconds(view().now() - job.arrival);
  return job.starts == 0 ? 1 : std::max(age - (job.starts - 1) * cost, 0.0) / (age + cost);
}

}  // namespace farm::policies
