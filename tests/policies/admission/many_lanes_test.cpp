// Passes over so many sub-queues that they are kept sorted.

#include <gtest/gtest.h>

#include <string>

#include "engine/run/simulate.hpp"
#include "tests/support/oracle.hpp"

namespace farm::testing {
namespace {

/// An overload of 90 different shares and some whole GPUs, from 12 users.
TestScenario crowd_of_shapes() {
  Random random({}, "many lanes");
  TestScenario scenario{{nodes(3, 4)}};
  for (int job = 0; job < 250; ++job) {
    const auto size = static_cast<double>(random.below(100));
    scenario.jobs.push_back({.arrival = 1s * (job / 10),
                             .gpus = size < 90 ? (size + 5) / 100 : size - 89,
                             .runtime = 1s * (10 + random.below(200)),
                             .user = std::to_string(random.below(12))});
  }
  return scenario;
}

TEST(ManySubQueues, AreWalkedAsTheOracleScansThem) {
  const TestScenario scenario = crowd_of_shapes();
  for (const std::string policy : {"skip", "sjf+skip", "easy", "sjf+easy", "easy-sjbf"}) {
    EXPECT_EQ(run(scenario.settings(), policy).starts, oracle::simulate(scenario, oracle::rules_named(policy)).starts)
        << policy;
  }
}

// Without quotas the two are one rule, written apart. Under drf every start and stop changes the order of the
// sub-queues.
TEST(ManySubQueues, SkipAndCohortAgreeWhileRanksChange) {
  const TestScenario scenario = crowd_of_shapes();
  for (const std::string rest : {"drf", "fair-share", "drf+preempt-qos"}) {
    EXPECT_EQ(run(scenario.settings(), "skip+" + rest).starts, run(scenario.settings(), "cohort+" + rest).starts)
        << rest;
  }
}

}  // namespace
}  // namespace farm::testing
