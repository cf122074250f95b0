#include "tests/support/oracle.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <tuple>

#include "engine/run/simulate.hpp"
#include "policies/api/parts.hpp"
#include "tests/support/invariants.hpp"

namespace farm::testing {
namespace {

constexpr int most_jobs_per_user = 2;

/// First come, first served, with a limit on each user's running jobs.
class UserLimit final : public policies::Order, private Limit {
 public:
  explicit UserLimit(const View& view) : view_(view) {}

 private:
  QueuePlace place_of(const View& /*view*/, JobId /*job*/) override { return {}; }
  const Limit* start_limit() const override { return this; }
  std::string_view name() const override { return "user limit"; }
  int limit_key(JobId job) const override { return view_.job(job).user; }
  LimitVerdict check(JobId job) const override {
    int count = 0;
    view_.for_each_running([&](const Running& one) { count += limit_key(one.job) == limit_key(job) ? 1 : 0; });
    if (count < most_jobs_per_user) return LimitVerdict::allows;
    return job % 2 == 0 ? LimitVerdict::holds_subqueue : LimitVerdict::holds_job;
  }

  View view_;
};

bool is_within_user_limit(const oracle::Moment& moment) {
  const auto is_same_user = [&](const oracle::Attempt& attempt) { return attempt.job->user == moment.job.user; };
  return std::count_if(moment.running.begin(), moment.running.end(), is_same_user) < most_jobs_per_user;
}

/// $FARM_ORACLE_SEEDS asks for a longer search.
int seeds_per_test() {
  const char* asked = std::getenv("FARM_ORACLE_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return asked == nullptr ? 12 : std::stoi(asked);
}

/// What a comparison has beside the names of the policy's parts.
struct Extras {
  int depth = 0;
  SimTime interval{};
  oracle::Preemption costs{.checkpoint = 1s, .restart = 2s, .gang_restart = 4s};
  std::map<std::string, double> speeds;
  double sharing = 1;
  Variety variety;
};

const std::map<std::string, double> slow_and_fast{{"A100", 0.7}, {"H100", 2}};

ScenarioSettings settings_of(const TestScenario& scenario, const Extras& extras) {
  ScenarioSettings settings = scenario.settings();
  for (const auto& [model, speed] : extras.speeds) settings.hardware.models.add({.name = model, .speed = speed});
  if (!extras.speeds.empty()) settings.hardware.measured_on = {"V100"};
  if (extras.sharing != 1) settings.hardware.sharing_slowdown = ByClass<double>{extras.sharing};
  return settings;
}

policies::Options options_of(const oracle::Preemption& costs) {
  return {{"checkpoint", costs.checkpoint},
          {"restart", costs.restart},
          {"gang_restart", costs.gang_restart},
          {"lose_work", costs.lose_work}};
}

/// Each test meets scenarios of its own, chosen by its name.
void expect_agreement(const std::string& policy, const Extras& extras = {}) {
  policies::Registry registry;
  registry.add({"user-limit", "", policies::maker<policies::Order, UserLimit>()});
  policies::PolicyChoice choice = policy_named(policy);
  choice.interval = extras.interval;
  oracle::Rules rules = oracle::rules_named(policy);
  rules.depth = extras.depth;
  rules.interval = extras.interval;
  rules.speeds = extras.speeds;
  rules.sharing = extras.sharing;
  if (rules.preemption) rules.preemption = extras.costs;
  Schedule actual;
  for (policies::PartChoice& part : choice.parts) {
    if (part.name == "conservative") part.options["depth"] = std::int64_t{extras.depth};
    if (part.name == "preempt") part.options = options_of(extras.costs);
    if (part.name == "user-limit") rules.limit = is_within_user_limit;
    if (part.name == "random") rules.choices = &actual;
  }
  const PolicyFactory factory = registry.resolve(choice).factory;
  using Speeds = InvariantChecker::Speeds;
  const Speeds speeds = extras.speeds.empty() && extras.sharing == 1 ? Speeds::full : Speeds::changing;
  double preemptions = 0;
  Random seeds({}, policy + ::testing::UnitTest::GetInstance()->current_test_info()->name());
  for (int left = seeds_per_test(); left > 0; --left) {
    const std::uint64_t seed = seeds.bits();
    const TestScenario scenario = random_scenario(seed, extras.variety);
    SCOPED_TRACE(policy + ", seed " + std::to_string(seed) + "\n" + describe(scenario));
    ASSERT_NO_THROW(actual = run_checked(settings_of(scenario, extras), factory, {seed}, speeds));
    if (rules.preemption) preemptions += actual.output.metric("preemptions");
    const Schedule expected = oracle::simulate(scenario, rules);
    for (std::size_t job = 0; job < scenario.jobs.size(); ++job) {
      ASSERT_EQ(std::tie(actual.starts[job], actual.ends[job], actual.nodes[job]),
                std::tie(expected.starts[job], expected.ends[job], expected.nodes[job]))
          << "the start, end and nodes of job " << job;
    }
  }
  EXPECT_EQ(preemptions > 0, rules.preemption.has_value()) << policy;
}

const std::vector<std::string> orders{"fifo", "sjf", "priority"};
const std::vector<std::string> placements{"first-fit", "best-fit", "spread", "random"};

class AgreesWithTheOracle : public ::testing::TestWithParam<std::string> {};

TEST_P(AgreesWithTheOracle, UnderEveryOrderAndPlacement) {
  for (const std::string& order : orders) {
    for (const std::string& placement : placements) {
      expect_agreement(fmt::format("{}+{}+{}", order, GetParam(), placement));
    }
  }
}

TEST_P(AgreesWithTheOracle, UnderALimit) { expect_agreement("user-limit+" + GetParam()); }

TEST_P(AgreesWithTheOracle, InRounds) { expect_agreement("priority+" + GetParam(), {.interval = 7s}); }

TEST_P(AgreesWithTheOracle, OnModelsOfSeveralSpeeds) { expect_agreement(GetParam(), {.speeds = slow_and_fast}); }

TEST_P(AgreesWithTheOracle, WhereSharingSlowsJobs) {
  expect_agreement(GetParam(), {.sharing = 1.47});
  expect_agreement("sjf+spread+" + GetParam(), {.speeds = slow_and_fast, .sharing = 2});
}

INSTANTIATE_TEST_SUITE_P(Admission, AgreesWithTheOracle,
                         ::testing::Values("strict", "skip", "easy", "easy-sjbf", "conservative"),
                         [](const auto& test) { return test.param == "easy-sjbf" ? "easy_sjbf" : test.param; });

class PreemptsAsTheOracle : public ::testing::TestWithParam<std::string> {
 protected:
  static std::string preempting(const std::string& others) { return others + "+preempt+" + GetParam(); }
};

TEST_P(PreemptsAsTheOracle, UnderSeveralOrdersAndPlacements) {
  for (const char* others : {"priority", "priority+spread", "sjf", "sjf+first-fit"})
    expect_agreement(preempting(others));
}

TEST_P(PreemptsAsTheOracle, InRounds) { expect_agreement(preempting("priority"), {.interval = 7s}); }

TEST_P(PreemptsAsTheOracle, WhereWorkIsLost) {
  expect_agreement(preempting("priority"), {.costs = {1s, 2s, 4s, true}});
}

TEST_P(PreemptsAsTheOracle, AtChangingSpeeds) {
  expect_agreement(preempting("priority"), {.speeds = slow_and_fast, .sharing = 1.47});
  expect_agreement(preempting("sjf"), {.costs = {0s, 0s, 0s, true}, .speeds = slow_and_fast, .sharing = 2});
}

INSTANTIATE_TEST_SUITE_P(Admission, PreemptsAsTheOracle, ::testing::Values("strict", "skip", "easy", "easy-sjbf"),
                         [](const auto& test) { return test.param == "easy-sjbf" ? "easy_sjbf" : test.param; });

TEST(SkipWithPreemption, GivesAVictimItsTurnBeforeTheJobsBehindIt) {
  // At 10 s job 1 takes the node of job 0. The other node is free for job 0 or job 2.
  const TestScenario scenario{{nodes(1, 2, {.model = "H100"}), nodes(1, 2, {.model = "A100"})},
                              {{.gpus = 2, .priority = 1},
                               {.arrival = 10s, .gpus = 2, .request = {.models = {"H100"}}, .priority = 2},
                               {.arrival = 10s}}};
  const Schedule schedule = run_checked(scenario.settings(), factory_of(policy_named("priority+skip+preempt")));
  EXPECT_THAT(schedule.starts, ::testing::ElementsAre(0, 10, 110));
  EXPECT_THAT(schedule.ends, ::testing::ElementsAre(140, 110, 210));
}

TEST(ConservativeDepth, AgreesWithTheOracle) {
  expect_agreement("fifo+conservative", {.depth = 1});
  expect_agreement("sjf+conservative+spread", {.depth = 3});
  expect_agreement("user-limit+conservative+first-fit", {.depth = 2});
}

TEST(Oracle, FollowsSchedulesWorkedByHand) {
  const TestScenario scenario{{nodes(1, 8)},
                              {{.arrival = 0s, .gpus = 6, .runtime = 100s},
                               {.arrival = 1s, .gpus = 6, .runtime = 100s},
                               {.arrival = 2s, .gpus = 8, .runtime = 100s},
                               {.arrival = 3s, .gpus = 2, .runtime = 250s},
                               {.arrival = 3s, .gpus = 9}}};
  const auto starts = [&](const char* policy) {
    return oracle::simulate(scenario, oracle::rules_named(policy)).starts;
  };
  EXPECT_THAT(starts("strict"), ::testing::ElementsAre(0, 100, 200, 300, -1));
  EXPECT_THAT(starts("easy"), ::testing::ElementsAre(0, 100, 253, 3, -1));
  EXPECT_THAT(starts("conservative"), ::testing::ElementsAre(0, 100, 200, 300, -1));
}

TEST(Oracle, ChargesAStopAsWorkedByHand) {
  const TestScenario scenario{{nodes(2, 1, {.model = "H100"})},
                              {{.gpus = 2}, {.arrival = 30s, .runtime = 10s, .priority = 1}}};
  oracle::Rules rules = oracle::rules_named("priority+preempt");
  EXPECT_THAT(oracle::simulate(scenario, rules).ends, ::testing::ElementsAre(40 + 60 + 70, 40));
  rules.speeds = slow_and_fast;  // Twice as fast, but for the costs.
  EXPECT_THAT(oracle::simulate(scenario, rules).ends, ::testing::ElementsAre(35 + 60 + 20, 35));
  rules.preemption = {{.lose_work = true}};
  EXPECT_THAT(oracle::simulate(scenario, rules).ends, ::testing::ElementsAre(35 + 40 + 50, 35));
}

TEST(Oracle, SlowsSharersAsWorkedByHand) {
  const TestScenario scenario{{nodes(1, 1)}, {{.gpus = 0.5}, {.arrival = 10s, .gpus = 0.5, .runtime = 20s}}};
  oracle::Rules rules = oracle::rules_named("fifo");
  rules.sharing = 2;
  EXPECT_THAT(oracle::simulate(scenario, rules).ends, ::testing::ElementsAre(120, 50));
}

TEST(Oracle, TakesAPlacementAsAScore) {
  const TestScenario scenario = random_scenario(1, {.shares = false});
  oracle::Rules rules = oracle::rules_named("easy");
  rules.placement = [](const oracle::Moment&, const oracle::Machine&, const oracle::Holding& holding) {
    return oracle::Score{static_cast<double>(holding.node)};
  };
  const Schedule actual = run_checked(scenario.settings(), factory_of(policy_named("easy+first-fit")));
  EXPECT_EQ(actual.nodes, oracle::simulate(scenario, rules).nodes) << describe(scenario);
}

TEST(InvariantChecker, CatchesADeviceThatIsGivenTwice) {
  // Passes each start on to the checker as if it were on device 0.
  class Misreporter final : public Observer {
    void on_begin(const RunState& state) override { checker_.on_begin(state); }
    void on_arrival(JobId job) override { checker_.on_arrival(job); }
    void on_start(const Running& running) override {
      Running wrong = running;
      wrong.allocation.front().devices = 1;
      checker_.on_start(wrong);
    }
    InvariantChecker checker_;
  } misreporter;
  EXPECT_THAT(
      [&] {
        run(replay_of({nodes(1, 8)}, {{}, {}}), factory_of(policy_named("fifo")), {}, {&misreporter});
      },
      ::testing::ThrowsMessage<std::logic_error>(::testing::HasSubstr("job 1: nothing is over-allocated")));
}

}  // namespace
}  // namespace farm::testing
