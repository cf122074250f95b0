// Error rates on seeded data whose truth is known.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>

#include "analysis/statistics/comparison.hpp"
#include "analysis/statistics/stopping.hpp"
#include "engine/model/random.hpp"
#include "tests/analysis/statistics/made_runs.hpp"

namespace farm::analysis {
namespace {

double normal_draw(Random& random) {
  const double radius = std::sqrt(-2 * std::log(random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// Heavy-tailed waits of policies that meet the same jobs. Each scales the waits by its factor, in geometric and in
/// plain mean alike, and has luck of its own, which is skewed even in logarithm. A share of replications has no wait.
std::vector<MadeCell> waits_of(Random& random, const std::vector<double>& factors, int n, double zeros = 0) {
  std::vector<MadeCell> cells;
  cells.reserve(factors.size());
  for (std::size_t policy = 0; policy < factors.size(); ++policy) cells.push_back({std::to_string(policy)});
  for (int replication = 0; replication < n; ++replication) {
    const double jobs = std::exp(normal_draw(random)) * (random.uniform() < zeros ? 0 : 1);
    for (std::size_t policy = 0; policy < factors.size(); ++policy) {
      cells[policy].waits.push_back(factors[policy] * jobs * std::pow(random.uniform(), -1.0 / 3));
    }
  }
  return cells;
}

template <class Trial>
double rate_of(const std::string& what, int trials, Trial trial) {
  Random random({}, "waits");
  int hits = 0;
  for (int i = 0; i < trials; ++i) hits += trial(random) ? 1 : 0;
  std::cout << what << ": " << 100.0 * hits / trials << "% of " << trials << "\n";
  return static_cast<double>(hits) / trials;
}

bool covers(const Estimate& estimate, double truth) { return estimate.low <= truth && truth <= estimate.high; }

TEST(Calibration, IntervalsOfRatiosCoverTheTruth) {
  for (const int n : {2, 3, 5, 10, 30, 100}) {
    const double coverage = rate_of("ratios covered at n = " + std::to_string(n), 4000, [&](Random& random) {
      const auto cells = waits_of(random, {0.6, 1}, n);
      return covers(contrast({cells[0].waits, cells[1].waits}, false).change, 0.6);
    });
    EXPECT_GT(coverage, 0.93);
    EXPECT_LT(coverage, n < 10 ? 0.98 : 0.97);
  }
}

/// No interval that is called 95% may cover less than 90%, and from 30 replications on they must come close.
template <class Trial>
void expect_coverage(const std::string& what, Trial trial) {
  for (const int n : {2, 3, 5, 10, 30, 100}) {
    const double coverage = rate_of(what + " covered at n = " + std::to_string(n), n < 30 ? 10'000 : 3000,
                                    [&](Random& random) { return trial(random, n); });
    EXPECT_GT(coverage, n < 30 ? 0.90 : 0.935) << what << " at n = " << n;
    EXPECT_LT(coverage, 0.975) << what << " at n = " << n;
  }
}

const double mean_wait = std::exp(0.5) * 1.5;

TEST(Calibration, IntervalsOfHeavyTailedDifferencesCoverTheTruth) {
  expect_coverage("differences", [](Random& random, int n) {
    const auto cells = waits_of(random, {0.6, 1}, n, 0.2);
    return covers(mean_difference(cells[0].waits, cells[1].waits, false), (0.6 - 1) * 0.8 * mean_wait);
  });
}

TEST(Calibration, IntervalsOfHeavyTailedMeansCoverTheTruth) {
  expect_coverage("means", [](Random& random, int n) {
    return covers(mean_with_interval(waits_of(random, {1}, n)[0].waits, false), mean_wait);
  });
}

TEST(Calibration, IntervalsWithoutATailAreNotTooWide) {
  expect_coverage("normal differences", [](Random& random, int n) {
    Pairs shares;
    for (int run = 0; run < n; ++run) {
      shares.values.push_back(0.7 + 0.01 * normal_draw(random));
      shares.baseline.push_back(0.6 + 0.01 * normal_draw(random));
    }
    return covers(contrast(shares, true).change, 0.1);
  });
}

TEST(Calibration, StoppingAtAPrecisionKeepsTheCoverage) {
  const double coverage = rate_of("ratios covered after stopping", 2000, [](Random& random) {
    std::vector<Growing> sides(2);
    for (int made = 0; !sides[0].is_precise; made = next_batch_end(made)) {
      const auto batch = waits_of(random, {1, 0.6}, next_batch_end(made) - made);
      for (int side = 0; side < 2; ++side) {
        sides[side].values.insert(sides[side].values.end(), batch[side].waits.begin(), batch[side].waits.end());
      }
      mark_precise(sides, 0.12, false);
    }
    return covers(contrast({sides[1].values, sides[0].values}, false).change, 0.6);
  });
  EXPECT_NEAR(coverage, 0.95, 0.02);
}

TEST(Calibration, EqualPoliciesAreSeldomCalledDifferent) {
  for (const double zeros : {0.0, 0.2}) {
    const auto any_differs = [&](Random& random) {
      std::vector<MadeCell> cells;
      for (const double load : {0.3, 0.5, 0.7}) {
        for (MadeCell& cell : waits_of(random, {1, 1, 1}, 20, zeros)) cells.push_back({cell.policy, cell.waits, load});
      }
      const RunTable table = made_runs(cells);
      const Cells grouped(table);
      const std::vector<Comparison> comparisons = compare(grouped, {});
      for (const ComparedScenario& scenario : comparisons[0].scenarios) {
        for (const Side& side : scenario.sides) {
          if (side.verdict == Verdict::better || side.verdict == Verdict::worse) return true;
        }
      }
      return false;
    };
    EXPECT_LT(rate_of(zeros > 0 ? "any false difference of six" : "any false ratio of six", 600, any_differs), 0.06);
  }
}

TEST(Calibration, TheBestPolicyIsAmongThoseThatCouldBeBest) {
  const double kept = rate_of("best kept", 1000, [](Random& random) {
    const RunTable table = made_runs(waits_of(random, {1.01, 1.01, 1, 1.01}, 20));
    const Cells cells(table);
    return compare(cells, {})[0].scenarios[0].sides[2].could_be_best;
  });
  EXPECT_GT(kept, 0.94);
}

}  // namespace
}  // namespace farm::analysis
