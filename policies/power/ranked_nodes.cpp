#include "policies/power/ranked_nodes.hpp"

#include <algorithm>
#include <utility>

namespace farm::policies {

RankedNodes::RankedNodes(const View& view, std::vector<double> keys)
    : space_(view.space()), keys_(std::move(keys)), rankings_(view.cluster().types().size()), standings_(keys_.size()) {
  const Cluster& cluster = view.cluster();
  for (NodeId node = 0; node < cluster.node_count(); ++node) rankings_[cluster.type_id(node)].nodes.push_back(node);
  for (TypeId id = 0; id < std::ssize(rankings_); ++id) {
    auto& [nodes, at_least] = rankings_[id];
    std::stable_sort(nodes.begin(), nodes.end(), [&](NodeId one, NodeId other) { return key(one) < key(other); });
    const NodeType& type = cluster.types()[id];
    at_least.assign(grade_of(type.capacity(), type.gpus) + 1, BitSet(static_cast<int>(nodes.size())));
    for (int rank = 0; rank < std::ssize(nodes); ++rank) {
      standings_[nodes[rank]].rank = rank;
      regrade(nodes[rank]);
    }
  }
  view.setup().watchers.push_back(this);
}

void RankedNodes::nodes_changed(NodeId first, int count) {
  for (NodeId node = first; node < first + count; ++node) regrade(node);
}

void RankedNodes::regrade(NodeId node) {
  const FreeNode& free = space_.node(node);
  const int grade = grade_of(free.gpus, free.idle);
  Priority& priority = standings_[node];
  std::vector<BitSet>& at_least = rankings_[space_.cluster().type_id(node)].at_least;
  while (priority.grade < grade) at_least[++priority.grade].insert(priority.rank);
  while (priority.grade > grade) at_least[priority.grade--].erase(priority.rank);
}

}  // namespace farm::policies
