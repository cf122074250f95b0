#include "analysis/statistics/estimate.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "analysis/statistics/paired.hpp"

namespace farm::analysis {
namespace {

// Student's own example of 1908: the extra hours of sleep of ten patients.
const std::vector<double> extra_sleep{1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4};

TEST(StudentT, AgreesWithTheClassicExample) {
  const Estimate mean = student_t(extra_sleep);
  EXPECT_NEAR(mean.value, 1.58, 1e-12);
  EXPECT_NEAR(mean.low, 0.7001142, 1e-7);
  EXPECT_NEAR(mean.high, 2.4598858, 1e-7);
  EXPECT_NEAR(mean.p, 0.002833, 1e-6);
}

TEST(MeanWithInterval, StretchesTheSideOfTheTail) {
  // Mean 600, standard deviation 60, no skew of its own, and t = 4.3027: the presumed skew is 4 x 0.1.
  const double reach = 4.302653 * 60 / std::sqrt(3);
  const Estimate mean = mean_with_interval(std::vector{540.0, 600.0, 660.0}, false);
  EXPECT_NEAR(mean.low, 600 - reach, 1e-4);
  EXPECT_NEAR(mean.high, 600 + reach * (1 + 0.4 / std::sqrt(3)), 1e-4);
}

TEST(MeanWithInterval, TakesAShareNearOneToHaveItsTailBelow) {
  const Estimate missed = mean_with_interval(std::vector{0.01, 0.02, 0.02, 0.03, 0.05}, true);
  const Estimate met = mean_with_interval(std::vector{0.99, 0.98, 0.98, 0.97, 0.95}, true);
  EXPECT_NEAR(met.low, 1 - missed.high, 1e-12);
  EXPECT_NEAR(met.high, 1 - missed.low, 1e-12);
}

const std::vector<double> steady(extra_sleep.size(), 0.5);

TEST(MeanDifference, DoesNotDependOnWhichSideIsTheBaseline) {
  const Estimate more = mean_difference(extra_sleep, steady, false);
  const Estimate less = mean_difference(steady, extra_sleep, false);
  EXPECT_NEAR(more.low, 0.7001142 - 0.5, 1e-7);
  EXPECT_GT(more.high, 2.4598858);
  EXPECT_DOUBLE_EQ(less.low, -more.high);
  EXPECT_DOUBLE_EQ(less.p, more.p);
}

TEST(MeanDifference, HasPOfFivePercentWhereItsIntervalTouchesZero) {
  const Estimate change = mean_difference(extra_sleep, steady, false);
  for (const double end : {change.low, change.high}) {
    EXPECT_NEAR(mean_difference(extra_sleep, std::vector(steady.size(), 0.5 + end), false).p, 0.05, 1e-9);
  }
}

TEST(MeanDifference, StaysFiniteWhenAlmostAllValuesAreZero) {
  const std::vector<double> zeros(30);
  std::vector<double> values = zeros;
  values[3] = 7;
  const Estimate mean = mean_difference(values, zeros, false);
  EXPECT_TRUE(std::isfinite(mean.low) && std::isfinite(mean.high));
  EXPECT_GT(mean.p, 0.05);
  EXPECT_EQ(mean_with_interval(values, false).low, 0);
}

TEST(Holm, StepsDownAndSkipsWhatWasNotTested) {
  const std::vector<double> adjusted = holm(std::vector{0.01, no_value, 0.04, 0.03, 0.005});
  EXPECT_THAT(adjusted, testing::Pointwise(testing::NanSensitiveDoubleEq(), {0.03, no_value, 0.06, 0.06, 0.02}));
}

TEST(Contrast, IsTheGeometricMeanOfRatios) {
  const Contrast result = contrast({{1, 8}, {4, 2}}, false);
  EXPECT_EQ(result.scale, Scale::ratio);
  EXPECT_NEAR(result.change.value, 1, 1e-12);
  EXPECT_DOUBLE_EQ(result.ratio_of_means(), 1.5);
}

TEST(Contrast, IsADifferenceForSharesAndWhereAValueIsZero) {
  EXPECT_EQ(contrast({{0.5, 0.6}, {0.4, 0.4}}, true).scale, Scale::difference);
  const Contrast result = contrast({{0, 8}, {4, 2}}, false);
  EXPECT_EQ(result.scale, Scale::difference);
  EXPECT_DOUBLE_EQ(result.change.value, 1);
}

TEST(Contrast, MeasuresWhatPairingGained) {
  // Variances 0.01 and 0.04 apart, and 0.01 for the differences.
  EXPECT_NEAR(contrast({{0.1, 0.2, 0.3}, {0.2, 0.4, 0.6}}, true).pairing_gain, 5, 1e-9);
}

}  // namespace
}  // namespace farm::analysis
