#pragma once

#include <span>

#include "engine/model/allocation.hpp"
#include "engine/model/cluster.hpp"
#include "engine/workload/random.hpp"

namespace farm {

class Scenario;

/// The scenario's nodes in a random order, which does not depend on the order of their groups. The nodes of a rack stay
/// together, and so do the racks of a switch group.
Cluster shuffled_cluster(const Scenario& scenario, Seed seed);

/// The same pieces with their nodes' written numbers, split where those are not consecutive.
Allocation with_written_numbers(std::span<const Piece> pieces, const Cluster& cluster);

}  // namespace farm
