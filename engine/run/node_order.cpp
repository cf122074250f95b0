#include "engine/run/node_order.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/effects/hardware/topology.hpp"
#include "engine/run/scenario.hpp"

namespace farm {
namespace {

/// Reorders the parts of each whole, such as the racks of each switch group, and keeps the nodes of a part together.
/// Both are ranges of written numbers. `arrange` is given the parts of one whole at a time.
template <class Arrange>
void arrange_parts(std::vector<NodeId>& order, const Domains& parts, const Domains& wholes, Arrange arrange) {
  std::vector<NodeId> result;
  std::vector<std::span<const NodeId>> of_whole;
  for (auto next = order.cbegin(); next != order.cend();) {
    const int whole = wholes.of(*next);
    for (of_whole.clear(); next != order.cend() && wholes.of(*next) == whole; next += std::ssize(of_whole.back())) {
      const int part = parts.of(*next);
      of_whole.emplace_back(next, parts.end(part) - parts.first(part));
    }
    arrange(of_whole);
    for (const auto part : of_whole) result.insert(result.end(), part.begin(), part.end());
  }
  order = std::move(result);
}

}  // namespace

Cluster shuffled_cluster(const Scenario& scenario, Seed seed) {
  const Cluster& cluster = scenario.cluster();
  const NodeId count = cluster.node_count();
  const TopologySettings topology = scenario.settings().hardware.topology.value_or(TopologySettings{});
  const std::vector<Domains> levels{Domains::of_sizes({1}, count), written_racks(topology, count),
                                    written_switch_groups(topology, count), Domains::of_sizes({}, count)};
  std::vector<NodeId> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto arrange_levels = [&](auto arrange) {
    for (std::size_t level = 1; level < levels.size(); ++level) {
      arrange_parts(order, levels[level - 1], levels[level], arrange);
    }
  };

  const auto content = [&](NodeId node) {
    const NodeGroup& group = cluster.groups()[cluster.group_id(node)];
    return std::tuple<TypeId, double, const std::string&>(cluster.type_id(node), group.price, group.name);
  };
  arrange_levels([&](auto& parts) {
    std::ranges::stable_sort(parts, [&](auto one, auto other) {
      return std::ranges::lexicographical_compare(one, other, {}, content, content);
    });
  });

  // Sorting by lots, unlike swapping, leaves the order of the GPU nodes alone when NPU nodes are added after them.
  Random random(seed, "node order");
  std::vector<std::uint64_t> lots(count);
  arrange_levels([&](auto& parts) {
    for (const auto part : parts) lots[part.front()] = random.bits();
    std::ranges::stable_sort(parts, {}, [&](auto part) { return lots[part.front()]; });
  });
  return cluster.reordered(order);
}

}  // namespace farm
