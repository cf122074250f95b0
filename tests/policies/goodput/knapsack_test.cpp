#include "policies/goodput/knapsack.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "engine/model/random.hpp"

namespace farm::policies {
namespace {

using Offers = std::vector<Knapsack::Offer>;
constexpr double cost_of_nothing = 1.1;

/// Costs like Sia's, rounded so that ties are common.
std::vector<Offers> random_jobs(Random& random, int count, int pools, int most_gpus) {
  std::vector<Offers> jobs(count);
  for (Offers& offers : jobs) {
    const double scaling = random.uniform();
    for (int pool = 0; pool < pools; ++pool) {
      const double speed = 1 + pool * random.uniform();
      for (int gpus = 1 + static_cast<int>(random.below(2)); gpus <= most_gpus; gpus *= 2) {
        const double goodput = speed * std::pow(gpus, scaling) * (0.8 + 0.4 * random.uniform());
        offers.push_back({pool, gpus, std::round(100 / std::sqrt(goodput)) / 100});
      }
    }
  }
  return jobs;
}

/// Keeps the least cost of every way to leave GPUs free.
double plain_optimum(const std::vector<Offers>& jobs, const std::vector<int>& capacity) {
  std::map<std::vector<int>, double> costs{{capacity, 0}};
  for (Offers offers : jobs) {
    offers.push_back({.cost = cost_of_nothing});
    std::map<std::vector<int>, double> next;
    for (const auto& [room, cost] : costs) {
      for (const Knapsack::Offer& offer : offers) {
        std::vector<int> left = room;
        left[offer.pool] -= offer.gpus;
        if (left[offer.pool] < 0) continue;
        double& least = next.try_emplace(left, cost + offer.cost).first->second;
        least = std::min(least, cost + offer.cost);
      }
    }
    costs = next;
  }
  return std::ranges::min_element(costs, {}, [](const auto& entry) { return entry.second; })->second;
}

double solved_cost(Knapsack& knapsack, const std::vector<Offers>& jobs, std::vector<int> room) {
  knapsack.reset(room);
  for (const Offers& offers : jobs) {
    knapsack.add_job(cost_of_nothing);
    for (const Knapsack::Offer& offer : offers) knapsack.offer(offer.pool, offer.gpus, offer.cost);
  }
  knapsack.solve();
  double total = 0;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    total += knapsack.taken(job).cost;
    EXPECT_GE(room[knapsack.taken(job).pool] -= knapsack.taken(job).gpus, 0);
  }
  return total;
}

TEST(Knapsack, FindsTheOptimumOnSmallPools) {
  Random random(Seed{}, "small");
  Knapsack knapsack;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<int> capacity(1 + random.below(3));
    for (int& gpus : capacity) gpus = static_cast<int>(random.below(7));
    const auto jobs = random_jobs(random, 1 + static_cast<int>(random.below(8)), static_cast<int>(capacity.size()), 8);
    EXPECT_NEAR(solved_cost(knapsack, jobs, capacity), plain_optimum(jobs, capacity), 1e-9) << "trial " << trial;
  }
}

// A hundred copies of a problem, with a hundred times the GPUs, can at least repeat its optimum.
TEST(Knapsack, ComesWithinAPercentOfAKnownSolutionOnLargePools) {
  Random random(Seed{}, "large");
  Knapsack knapsack;
  for (int trial = 0; trial < 10; ++trial) {
    const auto jobs = random_jobs(random, 2 + trial, 3, 8);
    std::vector<Offers> copies;
    for (int copy = 0; copy < 100; ++copy) copies.insert(copies.end(), jobs.begin(), jobs.end());
    EXPECT_LE(solved_cost(knapsack, copies, {600, 400, 500}), 101 * plain_optimum(jobs, {6, 4, 5}))
        << "trial " << trial;
  }
}

}  // namespace
}  // namespace farm::policies
