#include "policies/gavel/time_shares.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "engine/model/random.hpp"

namespace farm::policies::gavel {
namespace {

using Shares = std::vector<std::vector<double>>;

double level_at(const Claim& claim, const std::vector<double>& shares) {
  const double speed = std::inner_product(shares.begin(), shares.end(), claim.speeds.begin(), 0.0);
  return speed / (claim.scale + claim.lateness * speed);
}

/// Also checks that the shares are possible.
double least_level(const std::vector<Claim>& claims, const std::vector<int>& capacities) {
  const Shares shares = ShareSolver(capacities).solve(claims);
  std::vector<double> used(capacities.size());
  double least = 1e300;
  for (std::size_t job = 0; job < claims.size(); ++job) {
    EXPECT_LE(std::accumulate(shares[job].begin(), shares[job].end(), 0.0), 1 + 1e-8);
    for (std::size_t model = 0; model < used.size(); ++model) used[model] += claims[job].gpus * shares[job][model];
    least = std::min(least, level_at(claims[job], shares[job]));
  }
  for (std::size_t model = 0; model < used.size(); ++model) EXPECT_LE(used[model], capacities[model] + 1e-7);
  return least;
}

// Section 4.1 of the paper: one V100, one K80 and three jobs.
TEST(TimeShares, MatchThePapersExample) {
  const std::vector<int> capacities{1, 1};
  const std::vector<Claim> claims{max_min_claim(1, {40, 10}, 1, capacities), max_min_claim(1, {12, 4}, 1, capacities),
                                  max_min_claim(1, {100, 50}, 1, capacities)};
  const Shares expected{{5. / 11, 0}, {5. / 11, 1. / 11}, {1. / 11, 10. / 11}};
  const Shares shares = ShareSolver(capacities).solve(claims);
  for (int job = 0; job < 3; ++job) {
    EXPECT_THAT(shares[job], ::testing::Pointwise(::testing::DoubleNear(1e-5), expected[job]));
  }
}

// On one GPU, ρ = (100 + 100 / x) / 200 for one job and (100 / (1 - x)) / 200 for the other; they meet at x² + x = 1.
TEST(TimeShares, GiveALateJobMoreTime) {
  const std::vector<Claim> claims{finish_time_claim(1, {1}, 100, 100, 200), finish_time_claim(1, {1}, 0, 100, 200)};
  EXPECT_NEAR(ShareSolver({1}).solve(claims)[0][0], 0.6180340, 1e-6);
}

TEST(TimeShares, GoOnRisingForOthersOnceAJobHasAllItCanUse) {
  const std::vector<int> capacities{5};
  const Shares shares =
      ShareSolver(capacities)
          .solve(std::vector{max_min_claim(1, {1}, 1, capacities), max_min_claim(4, {1}, 1, capacities)});
  EXPECT_NEAR(shares[1][0], 1, 1e-6);
}

TEST(TimeShares, AreNoWorseThanAnyOnAGrid) {
  Random random({}, "claims");
  for (int trial = 0; trial < 100; ++trial) {
    const auto draw = [&] {
      return Claim{1, {random.uniform(), random.uniform()}, random.uniform(), random.uniform()};
    };
    const std::vector<Claim> claims{draw(), draw()};
    double best = 0;
    for (int fast = 0; fast <= 40; ++fast) {
      const double x = fast / 40.;  // Two jobs on two GPUs: each has what the other leaves.
      best = std::max(best, std::min(level_at(claims[0], {x, 1 - x}), level_at(claims[1], {1 - x, x})));
    }
    EXPECT_GE(least_level(claims, {1, 1}), best - 1e-6) << "trial " << trial;
  }
}

TEST(TimeShares, FitManyJobsOnManyModels) {
  Random random({}, "claims");
  const std::vector<int> capacities{8, 16, 24, 8, 40};
  std::vector<Claim> claims;
  for (int job = 0; job < 200; ++job) {
    std::vector<double> speeds(capacities.size());
    for (double& speed : speeds) speed = random.uniform();
    claims.push_back(max_min_claim(1 << random.below(4), speeds, 1, capacities));
  }
  EXPECT_GT(least_level(claims, capacities), 96. / 200);  // What an equal share of every model gives.
}

}  // namespace
}  // namespace farm::policies::gavel
