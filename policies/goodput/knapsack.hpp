#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace farm::policies {

/// A multiple-choice knapsack: each job takes one of its offers, within each pool's GPUs, at the least total cost.
///
/// Each pool gets a price per GPU at which demand about meets its capacity, starting from the last problem's. Each job
/// takes its best offer at those prices, and greedy steps then remove any excess and use what is left. That takes time
/// in proportion to the offers. If the pools are small, dynamic programming goes on to the exact optimum.
class Knapsack {
 public:
  struct Offer {
    int pool = 0;
    int gpus = 0;  ///< 0 for nothing.
    double cost = 0;
  };

  /// The optimum is exact up to this many GPUs in all, and this product over the pools of their GPUs + 1.
  static constexpr int most_exact_gpus = 256;
  static constexpr std::int64_t most_exact_states = 1 << 16;

  void reset(std::span<const int> capacity);
  void add_job(double cost_of_nothing);
  /// To the job last added.
  void offer(int pool, int gpus, double cost) {
    const Offer& last = offers_.back();
    const bool is_beaten = last.pool == pool && last.gpus <= gpus && last.cost <= cost;
    if (is_beaten || gpus > capacity_[pool] || cost >= offers_[firsts_.back()].cost) return;
    offers_.push_back({pool, gpus, cost});
  }
  void solve();
  const Offer& taken(std::size_t job) const { return offers_[taken_[job]]; }

 private:
  /// A change of one job's offer.
  struct Step {
    double merit;
    int job;
    int offer;

    bool operator<(const Step& other) const { return merit != other.merit ? merit < other.merit : job > other.job; }
  };
  /// The cheapest way found for the jobs so far to use some GPUs of each pool.
  struct State {
    std::int32_t used;  ///< A digit for each pool.
    std::int32_t parent;
    std::int32_t offer;
    double excess;  ///< Over the jobs' best priced costs.
  };

  int job_count() const { return static_cast<int>(taken_.size()); }
  double priced(const Offer& offer) const { return offer.cost + prices_[offer.pool] * offer.gpus; }
  void take(int job, int offer);
  void take_best_priced();
  void find_prices();
  Step best_cut(int job) const;
  Step best_growth(int job) const;
  void take_steps(Step (Knapsack::*best_step)(int) const);
  bool is_small() const;
  void improve_to_optimum();
  void extend_states(std::size_t first, int job, double gap);

  std::vector<int> capacity_;
  std::vector<Offer> offers_;
  std::vector<int> firsts_;  ///< Each job's first offer, which is of nothing; while solving, also the end.
  std::vector<int> taken_;
  std::vector<double> best_priced_;
  std::vector<std::int64_t> room_;
  std::vector<double> prices_;
  std::vector<Step> steps_;
  std::vector<std::int32_t> digit_values_;
  std::vector<State> states_;
  std::vector<std::int32_t> state_places_;  ///< By `used`; may be out of date.
};

}  // namespace farm::policies
