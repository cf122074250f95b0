#include "experiments/runner/sweep/sweep.hpp"

#include <gmock/gmock.h>

#include "engine/kernel/policy.hpp"
#include "engine/model/errors.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/runner/sweep/merge.hpp"
#include "experiments/spec/load/load_plan.hpp"
#include "tests/experiments/runner/scratch_folder.hpp"

namespace farm::experiments {
namespace {

using testing::Each;
using testing::ElementsAre;

/// Two replications each of `fifo` and `easy`, at two loads.
class SmallSweep : public testing::Test {
 protected:
  Sweep::Outcome run_all(const Plan& chosen, int threads = 2) const {
    Sweep sweep(chosen, {.output = output, .threads = threads});
    sweep.run(sweep.planned().of({}));
    return sweep.finish();
  }

  ScratchFolder folder;
  std::filesystem::path output = folder.path() / "out.h5";
  policies::Registry registry;
  Plan plan = load_plan(folder.write("spec.yaml",
                                     "replications: 2\n"
                                     "cluster: {nodes: [{count: 8, gpus: 8}]}\n"
                                     "workload: {jobs: 50, mix: {inference: 1}}\n"
                                     "sweep: {workload.load: [0.4, 0.5], policy: [fifo, easy]}\n"),
                        {}, registry);
};

TEST_F(SmallSweep, RecordsWhyRunsFailedAndRetriesOnlyThose) {
  Plan faulty = plan;
  faulty.cells[0].policy.factory = [](const View&) -> std::unique_ptr<Policy> { throw std::logic_error("a bug"); };
  faulty.cells[2].policy.factory = [](const View&) -> std::unique_ptr<Policy> { throw Stalled("job 7"); };
  EXPECT_EQ(run_all(faulty).failed, 4U);
  const analysis::RunTable table = analysis::read_run_table(output);
  EXPECT_THAT(table.find("status")->texts,
              ElementsAre("failed", "failed", "ok", "ok", "stalled", "stalled", "ok", "ok"));
  EXPECT_THAT(table.find("error")->texts, ElementsAre("a bug", "a bug", "", "", "job 7", "job 7", "", ""));

  EXPECT_EQ(run_all(plan).made, 4U);
  EXPECT_THAT(analysis::read_run_table(output).find("status")->texts, Each("ok"));
}

TEST_F(SmallSweep, TriesARunAgainAloneWhenMemoryRunsOut) {
  std::atomic<int> attempts = 0;
  plan.cells[0].policy.factory = [&, works = plan.cells[0].policy.factory](const View& view) {
    if (attempts++ == 0) throw std::bad_alloc();
    return works(view);
  };
  EXPECT_EQ(run_all(plan).failed, 0U);
  EXPECT_EQ(attempts, 3);
}

TEST_F(SmallSweep, BuildsEachScenarioOnceAndOnlyIfItIsNeeded) {
  std::atomic<int> built = 0;
  for (auto& scenario : plan.scenarios) {
    scenario = [&built, build = scenario] {
      ++built;
      return build();
    };
  }
  run_all(plan, 4);
  run_all(plan);
  EXPECT_EQ(built, 2);
}

TEST_F(SmallSweep, AnEvaluatorMakesEachRunOnceAndNeedsNoOutput) {
  RunStore store;
  Evaluator evaluator(store, 2);
  const Configuration configuration = PlannedRuns(plan).configuration(0);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the twin must have another address.
  const Configuration twin = configuration;
  EXPECT_EQ(evaluator.run({{&configuration, 0}, {&twin, 0, true}, {&configuration, 1}}).made, 2U);
  EXPECT_FALSE(evaluator.record({&configuration, 0}).jobs.empty());
  EXPECT_EQ(evaluator.run({{&twin, 0}, {&twin, 1}}).made, 0U);
  EXPECT_EQ(evaluator.run({{&twin, 1, true}}).made, 1U);

  const Scenario scenario = plan.scenarios[0]();
  EXPECT_EQ(evaluator.record({&twin, 1}).fingerprint,
            simulate(scenario, plan.cells[0].policy.factory, {.seed = {1, 1}}).fingerprint);
}

TEST_F(SmallSweep, KeepsProbesOutOfItsRowsAndThroughAMerge) {
  static constexpr Quantity capacity{"capacity", "share", Better::higher, "Capacity"};
  int probes_made = 0;
  const Probe probe{0, "probe = 1\n", [&](const Scenario&, const PolicyFactory&, const RunOptions&) {
                      ++probes_made;
                      RunOutput measured;
                      measured.add(capacity, 0.75);
                      return measured;
                    }};
  const auto run_with_probe = [&](const SweepOptions& options) {
    Sweep sweep(plan, options);
    sweep.run(std::vector{probe, probe});
    sweep.run(sweep.planned().of(options.shard));
    sweep.add_cell_column({{.name = "capacity"}, {sweep.record(probe).metric("capacity"), 1, 2, 3}});
    return sweep.finish();
  };
  const std::vector shards{folder.path() / "0.h5", folder.path() / "1.h5"};
  for (const int index : {0, 1}) run_with_probe({.output = shards[index], .shard = {index, 2}});
  merge_shards(shards, output, false);
  EXPECT_THAT(analysis::read_run_table(output).find("capacity")->numbers, ElementsAre(0.75, 0.75, 1, 1, 2, 2, 3, 3));

  EXPECT_EQ(run_with_probe({.output = output}).made, 0U);
  EXPECT_EQ(probes_made, 2);
}

}  // namespace
}  // namespace farm::experiments
