#include "policies/api/search.hpp"

namespace farm::policies {

[[gnu::noinline]] void Search::take_chosen() {
  while (trial_.changes() < allocation_.size()) trial_.take(allocation_[trial_.changes()]);
}

[[gnu::noinline]] bool Search::reservation_admits(const Spot& spot) {
  const std::size_t chosen = allocation_.size();
  add(spot);
  const bool admitted = allowed_->admits(allocation_);
  allocation_.resize(chosen);
  return admitted;
}

[[gnu::noinline]] std::optional<Spot> Search::shared_spot_on(NodeId node, bool roomiest) {
  std::optional<Spot> best;
  int best_free = 0;
  for_each_spot(node, [&](const Spot& spot, int free) {
    if ((!best || (roomiest ? free > best_free : free < best_free)) && admits(spot)) {
      best = spot;
      best_free = free;
    }
  });
  return best;
}

bool Search::add_idle_nodes(int count, NodeId origin) {
  count -= add_idle_nodes_between(count, origin, view_.cluster().node_count());
  return count == 0 || (origin > 0 && add_idle_nodes_between(count, 0, origin) == count);
}

int Search::add_idle_nodes_between(int count, NodeId from, NodeId end) {
  std::vector<TypeId> refused;
  int added = 0;
  while (added < count) {
    NodeId first = end;
    const BitSet* idle = nullptr;
    for (const TypeId type : types()) {
      const BitSet& nodes = space().levels(type).idle_nodes();
      const NodeId next = nodes.next(from);
      if (next == BitSet::none || next >= first || std::count(refused.begin(), refused.end(), type) > 0) continue;
      first = next;
      idle = &nodes;
    }
    if (idle == nullptr) break;
    if (space().idle_means_empty()) {
      const int length = idle->run_length(first, std::min(count - added, end - first));
      const int admitted = add_admitted_part(first, length);
      if (admitted < length) refused.push_back(view_.cluster().type_id(first));
      added += admitted;
      from = first + length;
    } else {
      if (space().holds(first, demand())) added += add_admitted_part(first, 1);
      from = first + 1;
    }
  }
  return added;
}

int Search::add_admitted_part(NodeId first, int count) {
  add({first});
  allocation_.back().nodes = count;
  if (allowed_ == nullptr || allowed_->admits(allocation_)) return count;
  int admitted = 0;
  for (int refused = count; refused - admitted > 1;) {
    const int tried = allocation_.back().nodes = (admitted + refused) / 2;
    (allowed_->admits(allocation_) ? admitted : refused) = tried;
  }
  allocation_.back().nodes = admitted;
  if (admitted == 0) allocation_.pop_back();
  return admitted;
}

int Search::lowest_idle_device(NodeId node) const {
  int bank = 0;
  while (space().idle_devices(node, bank) == 0) ++bank;
  return bank * devices_per_bank + std::countr_zero(space().idle_devices(node, bank));
}

}  // namespace farm::policies
