#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "engine/kernel/observer.hpp"
#include "engine/kernel/run_state.hpp"
#include "engine/metrics/fragmentation/basis.hpp"
#include "engine/metrics/fragmentation/idle_causes.hpp"
#include "tests/support/random_scenario.hpp"

namespace farm::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

std::vector<double> idle_parts(const RunOutput& output) {
  std::vector<double> parts;
  parts.reserve(idle_quantities.size());
  for (const Quantity& cause : idle_quantities) parts.push_back(output.metric(cause.name));
  return parts;
}

const std::vector<float>& series_named(const RunOutput& output, std::string_view name) {
  return std::find_if(output.series.begin(), output.series.end(),
                      [&](const Series& series) { return series.quantity->name == name; })
      ->points;
}

/// The split of a space, after the pieces are taken, for a workload with one request.
std::vector<double> split_for(const NodeType& type, const Request& request, const std::vector<Piece>& taken) {
  const Cluster cluster({nodes(1, 4, type)});
  std::vector<Shape> shapes{make_shape(request, cluster), make_shape({.gpus = 100}, cluster)};
  shapes.front().job_share = 1;
  Space space(cluster, shapes);
  space.take(taken);
  const IdleCauses causes(cluster, shapes, Weighting::by_jobs);
  std::vector<double> parts;
  for (const std::int64_t part : causes.on_node(space, 0))
    parts.push_back(static_cast<double>(part) / static_cast<double>(causes.total_weight()));
  return parts;
}

TEST(IdleCauses, TheFirstCauseThatAppliesTakesEachDevice) {
  const NodeType type{.model = "A100", .gpu_memory = 40'000, .cpus = 32'000, .memory = 100'000};
  // Free: 300 with plenty of memory, 600 with little, one idle device, 8 CPUs and 50,000 MiB.
  const std::vector<Piece> taken{
      {.devices = 1, .cpus = 24'000, .gpu_memory = 1000, .device_count = 1, .share = 700},
      {.devices = 2, .memory = 50'000, .gpu_memory = 35'000, .device_count = 1, .share = 400},
      {.devices = 4, .gpu_memory = 40'000, .device_count = 1, .share = 1000}};
  using Parts = std::vector<double>;
  EXPECT_EQ(split_for(type, {.gpus = 500, .models = {"H100"}}, taken), (Parts{1900, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(split_for(type, {.gpus = 2000, .cpus = 9000}, taken), (Parts{0, 1900, 0, 0, 0, 0, 0}));
  EXPECT_EQ(split_for(type, {.gpus = 1000}, taken), (Parts{0, 0, 900, 0, 0, 0, 1000}));
  EXPECT_EQ(split_for(type, {.gpus = 500}, taken), (Parts{0, 0, 300, 600, 0, 0, 1000}));
  EXPECT_EQ(split_for(type, {.gpus = 500, .gpu_memory = 50'000}, taken), (Parts{0, 0, 300, 1600, 0, 0, 0}));
  EXPECT_EQ(split_for(type, {.gpus = 500, .cpus = 9000, .memory = 60'000}, taken), (Parts{0, 0, 300, 600, 1000, 0, 0}));
  EXPECT_EQ(split_for(type, {.gpus = 500, .cpus = 99'000}, taken), (Parts{0, 0, 300, 600, 1000, 0, 0}));
  EXPECT_EQ(split_for(type, {.gpus = 200, .memory = 60'000}, taken), (Parts{0, 0, 0, 600, 0, 1300, 0}));
}

/// Adds up the split of every node, at every instant of the window.
class IdleScan final : public Observer {
 public:
  explicit IdleScan(ScenarioSettings settings) : scenario_(std::move(settings)) {}

  void on_window_open(const RunState& /*state*/, SimTime /*end*/) override { is_open_ = true; }
  void on_window_close(const RunState& /*state*/) override { is_open_ = false; }
  void on_advance(const RunState& state, SimTime until) override {
    if (!is_open_) return;
    const IdleCauses& causes = scenario_.fragmentation_basis().idle_causes;
    const double seconds = to_seconds(until - state.now);
    total_ += seconds * static_cast<double>(state.cluster.capacity() * causes.total_weight());
    for (NodeId node = 0; node < state.cluster.node_count(); ++node) {
      const IdleSplit split = causes.on_node(state.space, node);
      for (int cause = 0; cause < idle_cause_count; ++cause) {
        ASSERT_GE(split[cause], 0);
        areas_[cause] += seconds * static_cast<double>(split[cause]);
      }
    }
  }

  std::vector<double> means() const {
    std::vector<double> means;
    means.reserve(areas_.size());
    for (const double area : areas_) means.push_back(area / total_);
    return means;
  }

 private:
  Scenario scenario_;
  bool is_open_ = false;
  double total_ = 0;
  std::array<double, idle_cause_count> areas_{};
};

TEST(IdleCauses, MatchAScanAndSumToTheIdleTotal) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const TestScenario scenario = random_scenario(seed);
    SCOPED_TRACE(describe(scenario));
    IdleScan scan(scenario.settings());
    const RunOutput output = run(scenario.settings(), factory_of(policy_named("easy+spread")), {}, {&scan}).output;
    ASSERT_THAT(idle_parts(output), Pointwise(DoubleNear(1e-9), scan.means()));
    double total = 0;
    double at_middle = 0;
    for (const Quantity& cause : idle_quantities) {
      total += output.metric(cause.name);
      at_middle += series_named(output, cause.name)[50];
    }
    ASSERT_NEAR(total, output.metric("gpu_idle"), 1e-9);
    ASSERT_NEAR(total, 1 - output.metric("gpu_utilization"), 1e-9);
    ASSERT_NEAR(at_middle, 1 - series_named(output, "gpu_utilization")[50], 1e-5);
  }
}

TEST(IdleCauses, ExplainWhatIsStranded) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const TestScenario scenario = random_scenario(seed, {.hosts = false, .cpu_jobs = false});
    const RunOutput output = run(scenario.settings(), "easy").output;
    ASSERT_NEAR(output.metric("gpu_idle") - output.metric("idle_usable"), output.metric("stranded_mean"), 1e-9)
        << describe(scenario);
  }
}

RunOutput fill_with(std::vector<NodeGroup> groups, double gpus, double load) {
  ScenarioSettings settings = replay_of(std::move(groups), {{.gpus = gpus}});
  settings.workload.mode = Mode::fill;
  settings.workload.load = load;
  return run(settings, "best-fit").output;
}

// Four jobs of 3 GPUs fill two nodes as far as they can, at 19, 38, 56 and 75 percent; those at 94 and 112 are dropped.
TEST(FillMeter, OfAFillWorkedByHand) {
  const RunOutput output = fill_with({nodes(2, 8)}, 3, 1.1);
  EXPECT_EQ(output.metric("jobs"), 6);
  EXPECT_EQ(output.metric("jobs_dropped"), 2);
  EXPECT_EQ(output.metric("gpu_utilization"), 0.75);
  EXPECT_DOUBLE_EQ(output.metric("stranded_mean"), (0 + 2 + 2 + 4 + 4 + 4) / 6.0 / 16);
  EXPECT_DOUBLE_EQ(output.metric("fragmentation_mean"), (0 + 2 / 10.0 + 2 / 7.0 + 1 + 1 + 1) / 6);
  EXPECT_EQ(idle_parts(output), (std::vector<double>{0, 0.25, 0, 0, 0, 0, 0}));

  const std::vector<float>& held = series_named(output, "gpu_utilization");
  ASSERT_EQ(held.size(), 111);
  EXPECT_EQ(held[17], 0);
  EXPECT_EQ(held[18], 3 / 16.0);  // From its neighbour.
  EXPECT_EQ(held[36], 3 / 16.0);  // As the cluster last stood.
  EXPECT_EQ(held[37], 6 / 16.0);  // 37.5 goes to the even 38.
  EXPECT_EQ(held[110], 0.75);
  EXPECT_EQ(series_named(output, "idle_too_few_gpus")[38], 2 / 16.0);
}

// Each job is a quarter of a percent. Halves go to even percents, which so get five arrivals and odd ones three.
TEST(FillMeter, APointIsTheMeanOfTheArrivalsThatRoundToIt) {
  const RunOutput output = fill_with({nodes(50, 8)}, 1, 1.3);
  const std::vector<float>& held = series_named(output, "gpu_utilization");
  EXPECT_FLOAT_EQ(held[0], (1 + 2) / 2.0 / 400);
  EXPECT_FLOAT_EQ(held[99], 0.99);
  EXPECT_FLOAT_EQ(held[100], (398 + 399 + 400 + 400 + 400) / 5.0 / 400);
}

}  // namespace
}  // namespace farm::testing
