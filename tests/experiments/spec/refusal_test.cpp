#include <fmt/format.h>

#include "tests/experiments/spec/spec_fixture.hpp"

namespace farm::experiments {
namespace {

using ::testing::HasSubstr;

class Refusal : public SpecFixture {
 protected:
  /// A text, and the parts that its refusal must hold.
  using Cases = std::vector<std::pair<std::string, Texts>>;

  static void expect_parts(const std::string& message, const Texts& parts) {
    for (const std::string& part : parts) EXPECT_THAT(message, HasSubstr(part));
  }

  /// Each text follows `start`.
  void expect_refused(const std::string& start, const Cases& cases) const {
    for (const auto& [text, parts] : cases) {
      SCOPED_TRACE(text.substr(0, 200));
      expect_parts(refusal(start + text), parts);
    }
  }
};

TEST_F(Refusal, OfEachYamlTrap) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 25; ++level) {
    const std::string last = "*a" + std::to_string(level - 1);
    bomb += fmt::format("a{0}: &a{0} [{1}, {1}]\n", level, last);
  }
  expect_refused(small_spec, {{"seed: 1\nseed: 2", {"spec.yaml:4:1", "duplicate key \"seed\"", "line 3"}},
                              {"name:\nseed: 1", {"spec.yaml:3:1", "name is empty"}},
                              {"name: \"a\nseed: 2\n", {"spec.yaml:3:7", "quote is not closed"}},
                              {"name: 'a\nseed: 2\npolicy: 'easy'\n", {"spec.yaml:3:7", "quote is not closed"}},
                              {"---\nseed: 2", {"spec.yaml:3:1", "second document"}},
                              {"sweep: &a {seed: *a}", {"spec.yaml:3:", "alias"}},
                              {bomb, {"more than 1000000 values"}},
                              {"seed: " + std::string(5000, '[') + std::string(5000, ']'), {"nested more than 32"}},
                              {"seed: !!python/object 1", {"spec.yaml:3:", "tags"}},
                              {"sweep:\n\tseed: [1]", {"spec.yaml:4:", "\\tseed"}},
                              {"sweep: {seed: [1, 2}", {"spec.yaml:3:", "not valid YAML"}},
                              {"#" + std::string(3 << 20, ' '), {"at most 2 MiB"}}});
  expect_refused("", {{",", {"spec.yaml:1:1"}},
                      {"", {"spec.yaml:1:1", "the spec is empty"}},
                      {"- a", {"the spec is a list"}},
                      {std::string("\xff\xfes\0e\0", 6), {"UTF-8"}}});
}

TEST_F(Refusal, OfUnknownNamesSuggestsTheNearest) {
  expect_refused(
      small_spec,
      {{"replicatons: 3", {"spec.yaml:3:1", "did you mean \"replications\"?"}},
       {"sweeps: {}", {"did you mean \"sweep\"?"}},
       {"load: 3", {"did you mean \"workload.load\"?"}},
       {"record: {policy: easy}", {"spec.yaml:3:10", "top level"}},
       {"workload.load: 3", {"dotted keys belong in sweep"}},
       {"record: {jobs:all}", {"space after the colon"}},
       {"record: {jobs: frist}", {"record.jobs", "did you mean \"first\"?"}},
       {"sweep:\n  policy: [fifo, easy, sjf+bestfit]",
        {"spec.yaml:4:24", "unknown policy part \"bestfit\" in sweep.policy[2]", "did you mean \"best-fit\"?"}},
       {"sweep: {workload.lod: [1]}", {"spec.yaml:3:9", "did you mean \"workload.load\"?"}},
       {"sweep: {workload.mix: {a: {trainng: 1}}}", {"sweep.workload.mix.a.trainng", "did you mean \"training\"?"}},
       {"sweep: {cluster.nodes.odl.count: [1]}", {"spec.yaml:3:9", "did you mean \"old\"?"}},
       {"sweep: {cluster.nodes.count: [1]}", {"cluster.nodes.0.count"}},
       {"sweep: {sources.trainng.gpus: [1]}", {"no mix names the source \"trainng\""}},
       {"policy: {tuned: {bais: 1}}", {"did you mean \"bias\"?"}}});
}

TEST_F(Refusal, OfValuesOfTheWrongSort) {
  for (const std::string load : {"-1", "0", "high", ".nan", "inf", "1e999", "\"0,5\"", "[1, 2]", "true"}) {
    expect_refused(small_cluster, {{"workload: {mix: training, load: " + load + "}",
                                    {"spec.yaml:2:", "workload.load is", "a number above 0"}}});
  }
  expect_refused(small_workload,
                 {{"cluster: {nodes: [{gpus: 8, memory: 64}]}", {"cluster.nodes[0].memory", "with its unit"}},
                  {"cluster: {nodes: [{gpus: 8, count: 1.5}]}", {"cluster.nodes[0].count", "whole number"}},
                  {"cluster: {nodes: [{count: 4}]}", {"spec.yaml:2:", "cluster.nodes[0].gpus is missing"}},
                  {"cluster: {nodes: [{name: a, gpus: 1}, {name: a, gpus: 1}]}", {"are named \"a\""}},
                  {"cluster: {file: gone.csv}", {"spec.yaml:2:17", "gone.csv"}},
                  {"", {"spec.yaml:1:1", "the cluster has no nodes"}}});
  expect_refused(small_spec, {{"name: ../x", {"cannot name a file"}}, {"replications: 0", {"replications is \"0\""}}});
}

TEST_F(Refusal, OfPoliciesThatSayTwoThings) {
  expect_refused(small_spec, {{"policy: fifo+sjf", {"spec.yaml:3:9", "two parts", "\"fifo\" and \"sjf\""}},
                              {"policy: easy+", {"unknown policy part \"\""}},
                              {"policy: {order: easy}", {"write admission: easy"}},
                              {"policy: [fifo, easy]", {"under sweep"}},
                              {"policy: {placement: {tuned: {bias: 2}}}", {"policy.placement.tuned.bias", "0 to 1"}},
                              {"sweep: {policy.tuned.bias: [0, 1]}", {"no policy uses tuned"}}});
}

TEST_F(Refusal, OfSweepsThatAreLikelySlips) {
  expect_refused(
      small_spec,
      {{"sweep: {workload.load: []}", {"spec.yaml:3:9", "sweep.workload.load is an empty list"}},
       {"sweep: {workload.load: 0.5}", {"as in [0.5]"}},
       {"sweep: {workload.load: [0.5, 0.50]}", {"spec.yaml:3:30", "twice"}},
       {"sweep: {workload.load: {from: 1, to: 2}}", {"sweep.workload.load.step is missing"}},
       {"sweep: {workload.load: {from: 1, to: 2, step: 0}}", {"sweep.workload.load.step", "above 0"}},
       {"sweep: {workload.mix: {training: 0.7, inference: 0.3}}", {"label \"training\""}},
       {"sweep: {workload: {load: [0.5, 0.7]}}", {"sweep workload.load"}},
       {"sweep: {name: [a, b]}", {"name cannot vary"}},
       {"sweep: {seed: [1]}\nvariants: {a: {seed: 2}}", {"spec.yaml:4:", "also set by variants.a.seed"}},
       {"sweep: {seed: [1]}\nexclude: [{seed: 2}]", {"spec.yaml:4:18", "not among the swept values"}},
       {"sweep: {seed: [1]}\nexclude: [{policy: fifo}]", {"not swept"}},
       {"sweep: {seed: [1]}\nexclude: [{seed: 1}]", {"spec.yaml:4:1", "no cell"}},
       {"sweep: {cluster.nodes.old.count: [4, 8]}", {"spec.yaml:2:", "workload.load_on is missing", "load_on: 32"}}});
}

TEST_F(Refusal, OfPlansPastTheLimits) {
  expect_refused(small_spec,
                 {{"sweep: {workload.load: {from: 0.1, to: 1, step: 1e-12}}", {"spec.yaml:3:", "limit is 100000 "}},
                  {"sweep: {seed: {from: 1, to: 2000, step: 1}, workload.jobs: {from: 1, to: 2000, step: 1}}",
                   {"limit is 1000000"}},
                  {"replications: 6000000\nsweep: {seed: [1, 2]}", {"spec.yaml:3:15", "12000000 runs"}},
                  {"sweep: {seed: {from: 1, to: 4, step: 1}, replications: [1, 3000000], workload.rate: [1]}",
                   {"12000004 runs"}}});
}

TEST_F(Refusal, FromTheEngineGetsTheLineOfItsKey) {
  expect_refused(small_spec, {{"sweep:\n  workload.rate: [null, 3]", {"spec.yaml:4:25", "workload.rate = 3"}},
                              {"sources:\n  training:\n    duration: {pareto: {minimum: 1, shape: 0.5}}",
                               {"spec.yaml:5:5", "sources.training.duration"}}});
}

TEST_F(Refusal, OfAnOverrideNamesTheOption) {
  expect_parts(refusal(small_spec, {"workload.load=-1"}), {"--set workload.load: workload.load is \"-1\""});
  expect_parts(refusal(small_spec, {"workload.load"}), {"KEY=VALUE"});
  expect_parts(refusal(small_spec, {"load=1"}), {"did you mean \"workload.load\"?"});
  expect_parts(refusal(small_spec, {"policy=fifo,easy"}), {"as a list"});
  expect_parts(refusal(small_spec, {"policy.tuned.bias=1"}), {"no policy uses tuned"});
  expect_parts(refusal(small_spec, {"seed="}), {"seed is empty"});
}

}  // namespace
}  // namespace farm::experiments
