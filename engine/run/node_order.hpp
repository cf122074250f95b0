#pragma once

#include "engine/model/cluster.hpp"
#include "engine/model/random.hpp"

namespace farm {

class Scenario;

/// The scenario's nodes in a random order, which does not depend on the order of their groups. The nodes of a rack stay
/// together, and so do the racks of a switch group.
Cluster shuffled_cluster(const Scenario& scenario, Seed seed);

}  // namespace farm
