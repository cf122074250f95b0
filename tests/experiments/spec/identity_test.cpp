#include <set>

#include "engine/run/simulate.hpp"
#include "tests/experiments/spec/spec_fixture.hpp"

namespace farm::experiments {
namespace {

using Identity = SpecFixture;

// Stored runs are recognised by this text, so it may change only with `rules_version`. No default appears in it.
TEST_F(Identity, HoldsOnlyWhatDiffersFromTheDefaults) {
  EXPECT_EQ(settings(small_spec + "seed: 9007199254740993\nreplications: 3\nrecord: {jobs: all}\nname: x\n")[0],
            "cluster.nodes.0.count = 4\n"
            "cluster.nodes.0.gpus = 8\n"
            "cluster.nodes.0.name = old\n"
            "policy = fifo+strict+best-fit+no-preemption\n"
            "seed = 9007199254740993\n"
            "workload.jobs = 100\n"
            "workload.load = 0.5\n"
            "workload.mix.training = 1\n");
}

TEST_F(Identity, IsTheSameHoweverValuesAreSpelled) {
  const std::string plain = R"(
cluster: {nodes: [{count: 10, gpus: 8, memory: 1TiB}]}
sources: {toy: {gpus: {1: 0.8, 8: 0.2}, duration: {exponential: 1h}, models: []}}
workload: {jobs: 1000, load: 0.007, mix: {toy: 1, training: 2}}
policy: sjf+easy
)";
  const std::string other = R"({
"policy": {"admission": "easy", "placement": "best-fit", "order": "sjf", "interval": 0}, "seed": 1,
"workload": {"mix": {"training": 2.0, "toy": 1}, "load": "0.7%", "jobs": 1e3, "mode": "sample", "load_on": "each",
             "rate": null},
"sources": {"spare": {"duration": 5},
            "toy": {"duration": {"exponential": {"mean": 3600}}, "gpus": {"empirical": {"8": 0.2, "1.0": 0.8}},
                    "arrivals": "poisson", "type": "training"}},
"cluster": {"nodes": {"count": 010, "gpus": 8.0, "memory": "1024 GiB", "accelerator": "gpu"}}})";
  EXPECT_EQ(settings(plain), settings(other));
}

TEST_F(Identity, IsTheSameInTheBaseASweepAVariantOrAnOverride) {
  const Texts expected =
      settings(small_cluster + "workload: {jobs: 100, load: 0.6, mix: training}\npolicy: easy\nseed: 2");
  EXPECT_EQ(settings(small_spec, {"workload.load=0.6", "policy=easy", "seed=2"}), expected);
  EXPECT_EQ(settings(small_spec + "variants: {v: {workload.load: 0.6, policy: easy, seed: 2}}"), expected);
  EXPECT_THAT(
      settings(small_spec + "sweep: {workload.load: {from: 0.2, to: 0.8, step: 0.2}, policy: {a: fifo, b: easy},"
                            " seed: [1, 2], cluster.nodes.old.gpus: [16, 8], workload.load_on: [each]}"),
      ::testing::Contains(expected[0]));
}

TEST_F(Identity, DiffersWithEverySetting) {
  const std::string spec = small_cluster + "workload: {load: 0.5, mix: toy}\nsources: {toy: {duration: 1h}}";
  const Texts changes{"name=x",
                      "seed=2",
                      "policy=easy",
                      "policy.interval=1s",
                      "cluster.shuffle=true",
                      "cluster.nodes.old.cpus=4",
                      "workload.mode=batch",
                      "workload.load_on=32",
                      "workload.mix_by=gpu_time",
                      "workload.warmup=0",
                      "sources.toy.gpus=2",
                      "sources.toy.duration={exponential: 1h}",
                      "sources.toy.arrivals=bursty",
                      "sources.toy.user=a",
                      "sources.toy.sizes=[{}, {}]"};
  std::set<Texts> distinct;
  for (const std::string& change : changes) distinct.insert(settings(spec, {change}));
  EXPECT_EQ(distinct.size(), changes.size());
}

TEST_F(Identity, FollowsAFilesContentAndNotItsName) {
  const std::string rows = "arrival,duration,gpus\n0,10,1\n5,10,2\n";
  write("a.csv", rows);
  write("b.csv", rows);
  write("c.csv", rows + "7,1,1\n");
  const Texts all = settings(small_cluster + "sweep: {workload.trace: [a.csv, b.csv, c.csv]}");
  EXPECT_EQ(all[0], all[1]);
  EXPECT_NE(all[0], all[2]);
}

TEST_F(Identity, StaysShortForALongTableAndStillTellsItApart) {
  std::string samples = "1";
  for (int sample = 2; sample < 500; ++sample) samples += ", " + std::to_string(sample);
  const std::string spec = small_cluster + "workload: {load: 0.5, mix: toy}\nsources: {toy: {duration: {empirical: [";
  EXPECT_LT(settings(spec + samples + "]}}}")[0].size(), 500);
  EXPECT_NE(settings(spec + samples + "]}}}"), settings(spec + samples + ", 7]}}}"));
}

TEST_F(Identity, TheResolvedSpecGivesTheSamePlan) {
  const Plan plan = load(small_cluster + R"(
sources: {toy: {gpus: {1: 1, 0.5: 1}, duration: {quantiles: {0: 1.5s, 1: 1d}}, arrivals: bursty}}
workload: {jobs: 100, load_on: 32}
sweep:
  workload.load: {from: 0.4, to: 0.6, step: 0.1}
  workload.mix: {"a: b": toy, both: {toy: 1, training: 1}}
  policy: [fifo, {placement: {tuned: {reach: 1}}, interval: 1min}]
variants: {today: {}, bigger: {cluster.nodes.old.count: 8}}
exclude: [{policy: fifo, workload.load: [0.4, 0.6]}, {variant: bigger, workload.mix: both}]
)",
                         {"workload.load=[0.6, 0.7]", "policy.tuned.bias=0.25", "seed=3"});
  const Plan again = load(plan.resolved_text);
  EXPECT_THAT(plan.resolved_text, ::testing::HasSubstr("warmup: 0.1"));
  ASSERT_EQ(plan.cells.size(), 9);
  ASSERT_EQ(again.cells.size(), 9);
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    EXPECT_EQ(again.cells[cell].settings, plan.cells[cell].settings);
    EXPECT_EQ(again.cells[cell].policy_label, plan.cells[cell].policy_label);
  }
}

}  // namespace
}  // namespace farm::experiments
