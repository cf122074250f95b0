#include "policies/placement/open_nodes.hpp"

#include <utility>

namespace farm::policies {

OpenNodes::OpenNodes(const View& view)
    : space_(view.space()), links_(view.cluster().node_count()), lists_(view.cluster().types().size()) {
  for (TypeId type = 0; type < std::ssize(lists_) && !space_.idle_means_empty(); ++type) {
    empty_.push_back(space_.levels(type).idle_nodes());
  }
  view.setup().watchers.push_back(this);
}

void OpenNodes::nodes_changed(NodeId first, int count) {
  if (count > 1 && space_.idle_means_empty()) return;  // From empty to full, or back.
  for (NodeId node = first; node < first + count; ++node) {
    if (!std::exchange(links_[node].is_pending, true)) pending_.push_back(node);
  }
}

void OpenNodes::settle() {
  for (const NodeId node : pending_) {
    const TypeId id = space_.cluster().type_id(node);
    const NodeType& type = space_.cluster().types()[id];
    const FreeNode& free = space_.node(node);
    const bool is_empty = free.idle == type.gpus && free.cpus == type.cpus && free.memory == type.memory;
    links_[node].is_pending = false;
    links_[node].changed_at = ++now_;
    if (links_[node].is_listed) unlist(node, lists_[id]);
    if (!is_empty && (free.gpus > 0 || !space_.idle_means_empty())) list_first(node, lists_[id]);
    if (!empty_.empty()) is_empty ? empty_[id].insert(node) : empty_[id].erase(node);
  }
  pending_.clear();
}

void OpenNodes::unlist(NodeId node, List& list) {
  Link& link = links_[node];
  (link.newer == none ? list.newest : links_[link.newer].older) = link.older;
  if (link.older != none) links_[link.older].newer = link.newer;
  link.is_listed = false;
  --list.count;
}

void OpenNodes::list_first(NodeId node, List& list) {
  Link& link = links_[node];
  link.older = std::exchange(list.newest, node);
  link.newer = none;
  if (link.older != none) links_[link.older].newer = node;
  link.is_listed = true;
  ++list.count;
}

}  // namespace farm::policies
