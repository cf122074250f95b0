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

TEST(BootstrapT, StretchesTheSideOfTheLongTailAndShrinksNeither) {
  const Estimate plain = student_t(extra_sleep);
  const Estimate stretched = bootstrap_t(extra_sleep);
  EXPECT_GT(stretched.high, plain.high + 0.2);
  EXPECT_LE(stretched.low, plain.low);
}

TEST(BootstrapT, HasPOfFivePercentWhereItsIntervalTouchesZero) {
  const Estimate mean = bootstrap_t(extra_sleep);
  for (const double end : {mean.low, mean.high}) {
    std::vector<double> shifted = extra_sleep;
    for (double& value : shifted) value -= end;
    EXPECT_NEAR(bootstrap_t(shifted).p, 0.05, 1e-9);
  }
}

TEST(BootstrapT, StaysFiniteWhenAlmostAllValuesAreZero) {
  std::vector<double> values(30);
  values[3] = 7;
  const Estimate mean = bootstrap_t(values);
  EXPECT_TRUE(std::isfinite(mean.low) && std::isfinite(mean.high));
  EXPECT_GT(mean.p, 0.05);
  EXPECT_EQ(mean_with_interval(values, false).low, 0);
}

TEST(BootstrapT, IsNotBlownUpByAFewCloseValues) {
  // A third of the resamples miss the 9, and have almost no spread.
  const std::vector values{1.0, 1.001, 1.002, 1.003, 9.0};
  const Estimate plain = student_t(values);
  EXPECT_NEAR(bootstrap_t(values).high - plain.value, 3 * (plain.high - plain.value), 1e-9);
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
