#include "engine/model/space.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/schedule.hpp"

namespace farm {
namespace {

constexpr int node_count = 100;

/// Nodes of 8 CPUs, on which a job with 4 leaves no room for a piece with 6.
class CrowdedSpace : public ::testing::Test {
 protected:
  Piece everything_on(NodeId first, int count) const {
    return space_.whole_nodes(first, count, {.devices = 4, .share = one_gpu, .cpus = 8 * one_cpu});
  }
  static Piece one_gpu_on(NodeId node, int cpus) {
    return {.node = node, .devices = 1, .cpus = cpus * one_cpu, .device_count = 1, .share = one_gpu};
  }

  Cluster cluster_{{testing::nodes(node_count, 4, {.cpus = 8 * one_cpu})}};
  std::vector<Shape> shapes_{make_shape({.gpus = one_gpu, .cpus = 6 * one_cpu}, cluster_),
                             make_shape({.gpus = 2 * one_gpu, .cpus = 12 * one_cpu, .workers = 2}, cluster_)};
  const Shape& single_ = shapes_[0];
  const Shape& pair_ = shapes_[1];
  Space space_{cluster_, shapes_};
};

TEST_F(CrowdedSpace, ARefusedShapeFitsOnceEnoughNodesHaveGainedRoom) {
  for (NodeId node = 0; node < node_count; ++node) space_.take(one_gpu_on(node, 4));
  EXPECT_FALSE(space_.fits(single_));
  EXPECT_FALSE(space_.fits(pair_));
  space_.give(one_gpu_on(70, 4));
  EXPECT_TRUE(space_.fits(single_));
  EXPECT_FALSE(space_.fits(pair_));
  space_.give(one_gpu_on(3, 4));
  EXPECT_TRUE(space_.fits(pair_));
  space_.take(one_gpu_on(70, 4));
  EXPECT_TRUE(space_.fits(single_));
  EXPECT_FALSE(space_.fits(pair_));
}

TEST_F(CrowdedSpace, AGainIsSeenHoweverManyFollowIt) {
  for (NodeId node = 0; node < node_count; ++node) space_.take(one_gpu_on(node, 4));
  for (int later_gains = 0; later_gains < node_count; ++later_gains) {
    ASSERT_FALSE(space_.fits(single_));
    space_.give(one_gpu_on(0, 4));
    space_.take(one_gpu_on(0, 1));
    for (NodeId node = 1; node <= later_gains; ++node) {
      space_.give(one_gpu_on(node, 4));
      space_.take(one_gpu_on(node, 4));
    }
    EXPECT_TRUE(space_.fits(single_)) << later_gains;
    space_.give(one_gpu_on(0, 1));
    space_.take(one_gpu_on(0, 4));
  }
}

TEST_F(CrowdedSpace, AGainIsSeenOnTheLastNodeOfARange) {
  for (NodeId node = 0; node < node_count; ++node) space_.take(one_gpu_on(node, 4));
  for (int count = 1; count <= node_count; ++count) {
    for (NodeId node = 0; node < count; ++node) space_.give(one_gpu_on(node, 4));
    space_.take(everything_on(0, count));
    space_.give(everything_on(0, count));
    ASSERT_EQ(space_.fits(pair_), count > 1);
    space_.take(everything_on(0, count));
    ASSERT_FALSE(space_.fits(single_));
    space_.give(everything_on(0, count));
    for (NodeId node = 0; node < count; ++node) space_.take(one_gpu_on(node, node + 1 < count ? 4 : 1));
    EXPECT_TRUE(space_.fits(single_)) << count;
    space_.give(one_gpu_on(count - 1, 1));
    space_.take(one_gpu_on(count - 1, 4));
  }
}

}  // namespace
}  // namespace farm
