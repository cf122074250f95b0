#pragma once

#include "policies/goodput/allocator.hpp"
#include "policies/goodput/knapsack.hpp"

namespace farm::policies {

/// An allocator that puts a cost on each size of each job, and takes the least total. Its jobs tune their batch sizes.
class KnapsackAllocator : public Allocator {
 public:
  /// The numbers of GPUs on offer. The first two are within a node, and go on with whole nodes.
  enum class Counts : std::uint8_t { powers_of_two, any_within_node, any };
  struct Sizes {
    Counts counts = Counts::any_within_node;
    bool caps_batch = false;  ///< Speeds are estimated with no larger batch than the job asks for.
  };

  KnapsackAllocator(const View& view, const Options& options, Rules rules, Sizes sizes);

 protected:
  /// Adds the job to the knapsack, with its offers.
  virtual void add_offers(ActiveJob& job, Knapsack& knapsack) = 0;

  /// Calls `visit(size, speed)` for the sizes that the job could change to, up to that many GPUs, by pool and count.
  template <class Visit>
  void for_each_change(ActiveJob& job, int most, Visit visit) const {
    if (job.speeds_up_to < most) look_up_speeds(job, most);
    for (const auto& [size, speed] : job.speeds) {
      if (size.gpus <= most && size != job.held) visit(size, speed);
    }
  }
  /// On the nodes that it holds.
  double held_speed(ActiveJob& job) const;
  /// The most that it reaches with a fair share of GPUs, or with its least if that is more.
  double fair_speed(ActiveJob& job) const;
  /// The most GPUs to offer it.
  int growth_cap(const ActiveJob& job, bool starts_slowly) const;
  /// What is left of a speed once restarts go on as often as so far: (age - restarts * cost) / (age + cost).
  double restart_factor(const ActiveJob& job) const;

 private:
  void choose(std::span<ActiveJob*> jobs, std::vector<int> capacity) final;
  double speed(JobId job, Size size, int nodes) const;
  int next_size(int gpus, int node_gpus) const;
  void look_up_speeds(ActiveJob& job, int most) const;

  Sizes sizes_;
  Knapsack knapsack_;
};

Option slow_start_option();

}  // namespace farm::policies
