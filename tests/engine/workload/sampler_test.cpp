#include "engine/workload/distributions/sampler.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <utility>
#include <vector>

#include "tests/engine/workload/examples.hpp"

namespace farm::workload_examples {
namespace {

TEST(Sampler, MeansAndQuantilesFollowTheFormulas) {
  struct Case {
    Distribution distribution;
    double mean;
    double ninetieth;
  };
  const std::vector<Case> cases{
      {Constant{7}, 7, 7},
      {Uniform{10, 30}, 20, 28},
      {Exponential{100}, 100, 100 * std::log(10)},
      {Lognormal{50, 2}, 50 * std::exp(2), 50 * std::exp(2 * 1.2815516)},
      {Weibull{10, 0.5}, 20, 10 * std::pow(std::log(10), 2)},
      {Pareto{60, 1.5}, 180, 60 * std::pow(10, 1 / 1.5)},
      {Pareto{1, 1, 100}, std::log(100) / 0.99, 1 / (1 - 0.9 * 0.99)},
      {Empirical{{{8, 1}, {1, 3}, {99, 0}}}, 2.75, 8},
      {Quantiles{{{1, 100}, {0, 0}, {0.8, 10}}}, 0.8 * 5 + 0.2 * 55, 55},
  };
  for (const Case& item : cases) {
    const Sampler sampler(item.distribution, "key");
    EXPECT_NEAR(sampler.mean() / item.mean, 1, 5e-4) << item.distribution.index();
    EXPECT_NEAR(sampler.at(0.9) / item.ninetieth, 1, 5e-4) << item.distribution.index();
  }
}

TEST(Sampler, QuantilesBendToAStatedMeanAndKeepTheirPoints) {
  const Sampler sampler(Quantiles{{{0, 0}, {0.8, 10}, {1, 100}}, 5}, "key");
  EXPECT_NEAR(sampler.mean(), 5, 1e-9);
  EXPECT_NEAR(sampler.at(0.8), 10, 1e-9);
}

TEST(Sampler, CappedMeansAndSlicesAreThoseWorkedByHand) {
  const Sampler sampler(Uniform{0, 10}, "key");
  EXPECT_DOUBLE_EQ(sampler.mean_up_to(4), 0.4 * 2 + 0.6 * 4);
  EXPECT_EQ(sampler.slice_means(2), (std::vector{2.5, 7.5}));
}

TEST(LengthBiasedSampler, HasTheMeanOfTheInspectionParadox) {
  const std::vector<std::pair<Distribution, double>> cases{
      {Exponential{1}, 2}, {Uniform{0, 3}, 2}, {Empirical{{{1, 1}, {3, 1}}}, 2.5}};
  for (const auto& [distribution, expected] : cases) {
    const LengthBiasedSampler sampler(Sampler(distribution, "key"));
    Random random({}, "test");
    Moments drawn;
    for (int i = 0; i < 50'000; ++i) drawn.add(sampler.draw(random));
    EXPECT_NEAR(drawn.mean(), expected, 4 * drawn.standard_error());
  }
}

TEST(Chooser, NeverPicksAPlaceWithoutWeight) {
  const Chooser chooser({0, 1, 0, 3, 0});
  EXPECT_EQ(chooser.at(0), 1);
  EXPECT_EQ(chooser.at(0.2499), 1);
  EXPECT_EQ(chooser.at(0.25), 3);
  EXPECT_EQ(chooser.at(std::nextafter(1, 0)), 3);
}

TEST(Distribution, ImpossibleParametersAreRefused) {
  const std::vector<Distribution> cases{Constant{-1},
                                        Constant{std::nan("")},
                                        Uniform{2, 1},
                                        Exponential{0},
                                        Lognormal{1, -1},
                                        Weibull{1, 0},
                                        Pareto{1, 1},
                                        Pareto{5, 2, 4},
                                        Empirical{},
                                        Empirical{{{1, -1}, {2, 2}}},
                                        Quantiles{{{0, 1}, {0.5, 2}}},
                                        Quantiles{{{0, 3}, {1, 2}}},
                                        Quantiles{{{0, 1}, {1, 2}}, 3}};
  for (const Distribution& distribution : cases) {
    EXPECT_THROW(check_distribution(distribution, "key"), InputError) << distribution.index();
  }
}

}  // namespace
}  // namespace farm::workload_examples
