#pragma once

#include <span>
#include <vector>

#include "engine/effects/grid/settings.hpp"
#include "engine/model/shape.hpp"

namespace farm::grid {

/// What hosts of one group and one owner's habits can do for a scenario's tasks.
struct HostKind {
  const Habits* habits = nullptr;
  const Forecast* forecast = nullptr;  ///< May be null.
  std::vector<double> speeds;          ///< By job class.
  double benchmark_score = 1;
  std::vector<std::uint8_t> usable;  ///< By state: whether every task could run in it.
  SimTime heaviest_frame{};          ///< Of the states in which the owner alone would keep the floor.

  bool can_use(int state) const { return state != Owner::switched_off && usable[state] != 0; }
};

/// By node group, and then as its owners are listed, up to one for each of its nodes.
std::vector<std::vector<HostKind>> host_kinds(const Settings& settings, const Cluster& cluster,
                                              std::span<const Shape> shapes, const Names& classes);

/// Throws InputError, with the spec key at fault, if the nodes or the jobs do not suit the grid.
void check_hosts(const Settings& settings, const Cluster& cluster, std::span<const Shape> shapes, const Names& classes);

}  // namespace farm::grid
