#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "engine/metrics/fragmentation/usable_capacity.hpp"
#include "engine/run/simulate.hpp"
#include "policies/placement/least_waste.hpp"
#include "policies/placement/score_index.hpp"
#include "tests/support/invariants.hpp"
#include "tests/support/oracle.hpp"

namespace farm::testing {
namespace {

using oracle::Holding;
using oracle::Machine;
using oracle::Moment;
using oracle::Need;

/// The scores of Weng et al. (ATC 2023), written out device by device.
class PaperScores {
 public:
  explicit PaperScores(const TestScenario& test) : empty_(test.groups) {
    for (const NodeGroup& group : test.groups) {
      most_gpus_ = std::max(most_gpus_, group.type.gpus * 1000.0);
      if (group.type.cpus != unlimited) most_cpus_ = std::max(most_cpus_, static_cast<double>(group.type.cpus));
    }
    const Scenario scenario(test.settings());
    needs_.resize(empty_.node_count());
    for (const auto& [shape, weight] : typical_requests(scenario.workload().shapes(), Weighting::by_gpu_time)) {
      total_weight_ += weight;
      std::set<int> served;
      for (const oracle::Way& way :
           oracle::ways_of({.gpus = to_gpus(shape->gpus()), .request = shape->request}, empty_)) {
        for (const int node : way.nodes) {
          if (empty_.holdings(node, way.needs.front()).empty() || !served.insert(node).second) continue;
          needs_[node].emplace_back(way.needs.front(), weight);
        }
      }
    }
  }

  oracle::Score score(const std::string& name, const Moment& moment, const Machine& machine,
                      const Holding& held) const {
    if (name == "fgd") return {-fgd(machine, held)};
    const auto free = static_cast<double>(machine.free_gpus(held.node));
    const auto asked = static_cast<double>(held.need.devices * held.need.share);
    const Milli cpus = machine.node(held.node).cpus;
    const auto on_device = static_cast<double>(asked > 0 ? machine.devices(held.node)[held.devices[0]].share : 0);
    double score = 0;
    if (name == "dot-product") {
      score = 100 * (1 - (of_cpus(cpus) * of_cpus(held.need.cpus) + free / most_gpus_ * (asked / most_gpus_)) / 2);
    } else if (name == "best-fit-2d") {
      score = (1 - (of_cpus(cpus - held.need.cpus) * 0.5 + (free - asked) / most_gpus_ * 0.5)) * 100;
    } else if (name == "gpu-packing" && asked > 0) {
      const int gpus = machine.node(held.node).type->gpus;
      score = on_device < 1000 ? 100 - std::floor(on_device / 100) : std::max(50 - held.need.devices, 33);
      if (free == gpus * 1000) score = std::min(32, std::max(33 - gpus, gpus));
    } else if (name == "gpu-clustering" && asked > 0) {
      score = clustering(moment, machine, held) + 25 * (most_gpus_ - free) / most_gpus_;
    }
    return {-std::floor(score), static_cast<double>(held.node), on_device};
  }

 private:
  double of_cpus(Milli cpus) const {
    return most_cpus_ == 0 ? 0 : std::min(static_cast<double>(cpus), most_cpus_) / most_cpus_;
  }

  /// Times the total weight.
  std::int64_t fragmentation(const Machine& machine, int node) const {
    std::int64_t amount = machine.free_gpus(node) * total_weight_;
    const MiB size = machine.node(node).type->gpu_memory;
    for (const auto& [need, weight] : needs_[node]) {
      const MiB memory = size == unlimited ? 0 : need.gpu_memory > 0 ? need.gpu_memory : size * need.share / 1000;
      int devices = 0;
      Milli usable = 0;
      for (const Machine::Device& device : machine.devices(node)) {
        if (device.share < need.share || device.memory < memory) continue;
        ++devices;
        usable += device.share;
      }
      if (devices >= need.devices && machine.node(node).cpus >= need.cpus) amount -= usable * weight;
    }
    return amount;
  }

  double fgd(const Machine& machine, const Holding& held) const {
    Machine after = machine;
    after.take(held);
    const auto drop = static_cast<double>(fragmentation(machine, held.node) - fragmentation(after, held.node));
    return std::min(99.0, std::floor(100 * (1 / (1 + std::exp(-drop / static_cast<double>(total_weight_) / 1000)))));
  }

  static int clustering(const Moment& moment, const Machine& machine, const Holding& held) {
    const auto class_of = [](const Need& need, int devices) { return need.share < 1000 ? 0 : devices; };
    const int own = class_of(held.need, held.need.devices);
    std::set<int> classes;
    Milli used = machine.node(held.node).type->gpus * 1000 - machine.free_gpus(held.node);
    for (const oracle::Attempt& attempt : moment.running) {
      for (const Holding& other : attempt.place) {
        if (other.node != held.node || other.need.devices == 0) continue;
        classes.insert(class_of(other.need, other.need.devices));
        used -= other.need.devices * other.need.share;
      }
    }
    if (used > 0) classes.insert(own);  // The job's earlier workers.
    return classes.empty() ? 25 : !classes.contains(own) ? 0 : classes.size() == 1 ? 75 : 50;
  }

  Machine empty_;
  double most_gpus_ = 0;
  double most_cpus_ = 0;
  std::int64_t total_weight_ = 0;
  std::vector<std::vector<std::pair<Need, std::int64_t>>> needs_;  ///< By node.
};

class PaperPlacement : public ::testing::TestWithParam<std::string> {};

TEST_P(PaperPlacement, AgreesWithAPlainScoreUnderEveryAdmission) {
  for (const std::string admission : {"strict", "skip", "easy", "conservative"}) {
    // Its classes are those of running jobs, which the oracle's machine does not tell from reservations.
    if (admission == "conservative" && GetParam() == "gpu-clustering") continue;
    const std::string policy = admission + "+" + GetParam();
    Random seeds({}, policy);
    for (int left = 16; left > 0; --left) {
      const std::uint64_t seed = seeds.bits();
      const TestScenario scenario = random_scenario(seed, {.large = left % 8 == 0});
      SCOPED_TRACE(policy + ", seed " + std::to_string(seed) + "\n" + describe(scenario));
      const PaperScores scores(scenario);
      oracle::Rules rules = oracle::rules_named(admission);
      rules.placement = [&](const Moment& moment, const Machine& machine, const Holding& held) {
        return scores.score(GetParam(), moment, machine, held);
      };
      const Schedule actual = run_checked(scenario.settings(), factory_of(policy_named(policy)));
      const Schedule expected = oracle::simulate(scenario, rules);
      ASSERT_EQ(std::tie(actual.starts, actual.nodes), std::tie(expected.starts, expected.nodes));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, PaperPlacement,
                         ::testing::Values("dot-product", "best-fit-2d", "gpu-packing", "gpu-clustering", "fgd"));

/// Scores every spot of every node afresh.
class ScanForLeastWaste final : public policies::Placement {
 public:
  explicit ScanForLeastWaste(const View& view) : score_(view) {}

 private:
  std::optional<Spot> choose(policies::Search& search) override {
    const Cluster& cluster = search.view().cluster();
    std::optional<Spot> best;
    std::tuple<double, NodeId, int, int> best_rank;
    std::vector<policies::ScoredSpot> spots;
    for (NodeId node = 0; node < cluster.node_count(); ++node) {
      if (std::count(search.types().begin(), search.types().end(), cluster.type_id(node)) == 0) continue;
      const NodeType& type = cluster.type_of(node);
      const FreeNode& free = search.space().node(node);
      const bool is_empty = free.gpus == type.capacity() && free.cpus == type.cpus && free.memory == type.memory;
      const auto price = score_.price(search.demand(), cluster.type_id(node));
      policies::score_node(search, score_, node, spots);
      for (const auto& [spot, free_share, score] : spots) {
        const std::tuple rank((is_empty ? price.on_empty_node : price.on_used_node) - score, node, free_share,
                              spot.device);
        if ((!best || rank < best_rank) && search.admits(spot)) std::tie(best, best_rank) = std::pair(spot, rank);
      }
    }
    return best;
  }

  policies::WasteScore score_;
};

TEST(LeastWaste, AgreesWithAScanOfEveryNode) {
  policies::Registry registry;
  registry.add({"scan", "", policies::maker<policies::Placement, ScanForLeastWaste>()});
  for (const std::string admission : {"skip", "easy", "conservative", "fill"}) {
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
      const TestScenario scenario = random_scenario(seed, {.jobs = 80});
      SCOPED_TRACE(admission + ", seed " + std::to_string(seed));
      ScenarioSettings settings = scenario.settings();
      if (admission == "fill") {
        settings.workload.mode = Mode::fill;
        settings.workload.load = 1.5;
      }
      const std::string rest = admission == "fill" ? "" : "+" + admission;
      ASSERT_EQ(run(settings, "least-waste" + rest, {seed}).allocations,
                run(settings, registry.resolve(policy_named("scan" + rest)).factory, {seed}).allocations);
    }
  }
}

// The oracle checks each of the run's choices, and that no job waits while it has room.
TEST(LeastWaste, NeverRefusesAJobThatFits) {
  for (std::uint64_t seed = 100; seed < 125; ++seed) {
    const TestScenario scenario = random_scenario(seed);
    const Schedule actual = run_checked(scenario.settings(), factory_of(policy_named("skip+least-waste")));
    oracle::Rules rules = oracle::rules_named("skip");
    rules.choices = &actual;
    ASSERT_EQ(actual.starts, oracle::simulate(scenario, rules).starts) << describe(scenario);
  }
}

TEST(LeastWaste, KeepsAScarceModelForTheJobsThatNeedIt) {
  const std::vector<NodeGroup> groups{nodes(1, 2, {.model = "H100"}), nodes(1, 4, {.model = "A100"})};
  const std::vector<TestJob> jobs{{.arrival = 0s}, {.arrival = 1s, .gpus = 2, .request = {.models = {"H100"}}}};
  EXPECT_THAT(run(groups, "best-fit", jobs).starts, ::testing::ElementsAre(0, 100));
  EXPECT_THAT(run(groups, "least-waste", jobs).starts, ::testing::ElementsAre(0, 1));
}

// With more 0.81s than 0.16s, each 0.16 finds a gap for nothing and each 0.81 opens a device. Two 0.47s share one.
TEST(DeviceWaste, FindsThePricesOfTheLinearProgram) {
  const std::vector<policies::ShareFrequency> shares{{810, 10}, {470, 6}, {160, 1}};
  const policies::DeviceWaste waste(shares);
  constexpr double smoothing = 30;
  EXPECT_NEAR(waste.of(190), 190 - 0, smoothing);
  EXPECT_NEAR(waste.of(530), 530 - 500, smoothing);
  EXPECT_NEAR(waste.of(840), 840 - 1000, smoothing);
  EXPECT_NEAR(waste.of(100), 100, 1e-9);
  EXPECT_EQ(waste.of(0), 0);
  EXPECT_EQ(waste.of(1000), 0);
}

TEST(DeviceWaste, IsFiniteForAnyMix) {
  Random random({}, "mixes");
  for (int mix = 0; mix < 200; ++mix) {
    std::vector<policies::ShareFrequency> shares(1 + random.below(6));
    for (auto& [share, frequency] : shares) {
      share = 1 + static_cast<int>(random.below(mix % 2 == 0 ? 999 : 60));
      frequency = std::pow(random.uniform(), 12);
    }
    const policies::DeviceWaste waste(shares);
    for (int free = 0; free <= 1000; ++free) ASSERT_LT(std::abs(waste.of(free)), 2000) << mix << " " << free;
  }
}

}  // namespace
}  // namespace farm::testing
