#include "engine/model/shape.hpp"

#include <gmock/gmock.h>

#include "engine/model/errors.hpp"
#include "tests/support/schedule.hpp"

namespace farm {
namespace {

using testing::nodes;

TEST(Shape, AGangIsWholeNodesAndARemainderWhoseCpusFollowItsGpus) {
  const Shape shape = make_shape({.gpus = 20 * one_gpu, .cpus = 100 * one_cpu}, Cluster({nodes(3, 8)}));
  ASSERT_EQ(shape.layouts.size(), 1);
  const auto& [whole, rest, is_uneven] = shape.layouts.front();
  EXPECT_EQ(whole.count, 2);
  EXPECT_EQ(whole.demand.cpus, 40 * one_cpu);
  EXPECT_EQ(rest.count, 1);
  EXPECT_EQ(rest.demand.devices, 4);
  EXPECT_EQ(rest.demand.cpus, 20 * one_cpu);
}

TEST(Shape, TheFewestNodesComeFirst) {
  const Shape shape = make_shape({.gpus = 8 * one_gpu}, Cluster({nodes(4, 2), nodes(2, 4), nodes(1, 8)}));
  std::vector<int> counts;
  std::transform(shape.layouts.begin(), shape.layouts.end(), std::back_inserter(counts),
                 std::mem_fn(&Layout::piece_count));
  EXPECT_THAT(counts, ::testing::ElementsAre(1, 2, 4));
}

TEST(Shape, AGangSpansNeitherModelsNorClusters) {
  const Request gang{.gpus = 16 * one_gpu};
  EXPECT_FALSE(make_shape(gang, Cluster({nodes(1, 8, {.model = "A"}), nodes(1, 8, {.model = "B"})})).can_run());
  EXPECT_FALSE(make_shape(gang, Cluster({nodes(1, 8, {.cluster = "a"}), nodes(1, 8, {.cluster = "b"})})).can_run());
  EXPECT_TRUE(make_shape(gang, Cluster({nodes(1, 8, {.cpus = one_cpu}), nodes(1, 8)})).can_run());
}

TEST(Shape, AWorkerNeverSpansNodes) {
  const Cluster cluster({nodes(3, 4)});
  EXPECT_FALSE(make_shape({.gpus = 8 * one_gpu, .workers = 1}, cluster).can_run());
  EXPECT_FALSE(make_shape({.gpus = 12 * one_gpu, .workers = 4}, cluster).can_run());
  EXPECT_TRUE(make_shape({.gpus = 9 * one_gpu, .workers = 3}, cluster).can_run());
  EXPECT_TRUE(make_shape({.gpus = 24 * 400, .workers = 24}, cluster).can_run());
  EXPECT_FALSE(make_shape({.gpus = 25 * 400, .workers = 25}, cluster).can_run());
}

TEST(Shape, EachGpuMustHaveTheMemory) {
  const Cluster cluster({nodes(1, 8, {.gpu_memory = 16'000})});
  EXPECT_TRUE(make_shape({.gpus = 100, .gpu_memory = 16'000}, cluster).can_run());
  EXPECT_FALSE(make_shape({.gpus = 2 * one_gpu, .gpu_memory = 16'001}, cluster).can_run());
}

TEST(Cluster, RefusesSizesPastItsLimits) {
  EXPECT_THROW(Cluster({nodes(most_nodes + 1, 1)}), InputError);
  EXPECT_THROW(Cluster({nodes(1, most_gpus_per_node + 1)}), InputError);
  EXPECT_THROW(Cluster({nodes(0, 8)}), InputError);
}

}  // namespace
}  // namespace farm
