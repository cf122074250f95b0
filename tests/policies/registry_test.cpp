#include "policies/api/registry.hpp"

#include <gmock/gmock.h>

#include "engine/model/errors.hpp"
#include "tests/support/schedule.hpp"

namespace farm::testing {
namespace {

using policies::Registry;
using ::testing::ElementsAre;

TEST(Registry, FillsInMissingPartsInAnyOrder) {
  EXPECT_EQ(Registry().resolve(policy_named("easy")).description, "fifo+easy+best-fit+no-preemption");
  EXPECT_EQ(Registry().resolve(policy_named("spread+sjf")).description, "sjf+strict+spread+no-preemption");
}

TEST(Registry, APartReplacesThatOfAWhole) {
  Registry registry;
  registry.add(
      {"mine", "", policies::Recipe([](const policies::Options&) { return policy_named("sjf+skip+spread"); })});
  EXPECT_EQ(registry.resolve(policy_named("easy+mine")).description, "sjf+easy+spread+no-preemption");
}

TEST(Registry, RefusesTwoPartsOfOneKindAndTakenNames) {
  EXPECT_THROW(Registry().resolve(policy_named("easy+skip")), InputError);
  EXPECT_THROW(Registry().add({"easy"}), InputError);
}

TEST(BasicOrders, GoByArrivalEstimateAndPriority) {
  const std::vector<TestJob> jobs{{.runtime = 10s, .estimate = 50s}, {.runtime = 20s}, {.runtime = 30s, .priority = 1}};
  EXPECT_THAT(run({nodes(1, 1)}, "fifo", jobs).starts, ElementsAre(0, 10, 30));
  EXPECT_THAT(run({nodes(1, 1)}, "sjf", jobs).starts, ElementsAre(50, 0, 20));
  EXPECT_THAT(run({nodes(1, 1)}, "priority", jobs).starts, ElementsAre(30, 40, 0));
}

}  // namespace
}  // namespace farm::testing
