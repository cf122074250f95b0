#include "engine/model/space.hpp"

#include <fmt/format.h>

#include <numeric>

#include "engine/model/errors.hpp"

namespace farm {
namespace {

/// A mask of the devices that such a node has in a bank.
std::uint64_t all_devices(int gpus, int bank) {
  const int count = std::clamp(gpus - bank * devices_per_bank, 0, devices_per_bank);
  return count == devices_per_bank ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

bool needs_only_gpus(const Layout& layout, const NodeType& type) {
  const Demand& demand = (layout.whole.count > 0 ? layout.whole : layout.rest).demand;
  return demand.share == one_gpu && demand.models == 0 && layout.rest.count <= 1 &&
         (demand.cpus == 0 || type.cpus == unlimited) && (demand.memory == 0 || type.memory == unlimited);
}

}  // namespace

Space::Space(const Cluster& cluster, std::span<const Shape> shapes)
    : cluster_(&cluster), free_gpus_(cluster.capacity()), refusals_(shapes) {
  for (const Shape& shape : shapes) {
    for (const Layout& layout : shape.layouts) {
      step_ = std::gcd(step_, layout.rest.demand.share);
      jobs_without_gpus_ |= shape.gpus() == 0;
      only_gpus_count_ &= cluster.types().size() == 1 && needs_only_gpus(layout, cluster.types().front());
      is_pool_ &= shape.sole_piece && shape.sole_piece->whole;
    }
  }
  per_step_ = (std::uint64_t{1} << per_step_bits) / step_ + 1;
  for (const NodeType& type : cluster.types()) {
    levels_.emplace_back(level_for(type.capacity()), cluster.node_count());
    banks_per_node_ = std::max(banks_per_node_, (type.gpus + devices_per_bank - 1) / devices_per_bank);
  }
  nodes_.reserve(cluster.node_count());
  banks_.resize(std::size_t(cluster.node_count()) * banks_per_node_);
  for (const auto& [first, count, id] : cluster.stretches()) {
    const NodeType& type = cluster.types()[id];
    nodes_.insert(nodes_.end(), count,
                  {.cpus = type.cpus,
                   .memory = type.memory,
                   .gpus = static_cast<std::int32_t>(type.capacity()),
                   .type = id,
                   .devices = static_cast<std::int16_t>(type.gpus),
                   .idle = static_cast<std::int16_t>(type.gpus)});
    for (int bank = 0; bank < banks_per_node_; ++bank) {
      const std::uint64_t idle = all_devices(type.gpus, bank);
      for (NodeId node = first; node < first + count; ++node) bank_of(node, bank).idle = idle;
    }
    levels_[id].insert_idle(first, count);
  }
  if (step_ < one_gpu) shared_devices_.resize(cluster.device_count());
}

FreeDevice Space::device(NodeId id, int device) const {
  const int bank = device / devices_per_bank;
  const std::uint64_t bit = std::uint64_t{1} << (device % devices_per_bank);
  if ((idle_devices(id, bank) & bit) != 0) {
    return {.share = one_gpu, .memory = Demand{.share = one_gpu}.memory_on(cluster_->type_of(id))};
  }
  return (bank_of(id, bank).shared & bit) != 0 ? shared_devices_[cluster_->first_device(id) + device] : FreeDevice{};
}

[[gnu::flatten]] bool Space::search_for_room(const Shape& shape) const {
  if (only_gpus_count_) return some_layout_fits(shape);
  const auto helps = [&](NodeId id) {
    const auto takes_one = [&](const Pieces& pieces) {
      return pieces.count > 0 && holds(id, pieces.demand) && pieces.suit(nodes_[id].type);
    };
    for (const Layout& layout : shape.layouts) {
      if (takes_one(layout.rest) || takes_one(layout.whole)) return true;
    }
    return false;
  };
  return refusals_.fits(shape, helps, [&] { return some_layout_fits(shape); });
}

[[gnu::noinline, gnu::flatten]] bool Space::some_layout_fits(const Shape& shape) const {
  for (const Layout& layout : shape.layouts) {
    if (fits(layout)) return true;
  }
  return false;
}

bool Space::fits(const Layout& layout) const {
  if (!names_nodes_) return layout.piece_count() * cluster_->types().front().capacity() <= free_gpus_;
  if (layout.whole.count == 0) return has_room(layout.rest, layout.rest.count, layout.rest.count == 1);
  // Every node that could hold a whole piece could also hold the remainder, so only the count of nodes matters.
  return has_room(layout.whole, layout.whole.count, true) &&
         (layout.rest.count == 0 || has_room(layout.rest, layout.piece_count(), true));
}

bool Space::has_room(const Pieces& pieces, std::int64_t needed, bool one_per_node) const {
  const Demand& demand = pieces.demand;
  if (idle_means_empty()) {
    for (const TypeId type : pieces.types) {
      const LevelIndex& index = levels_[type];
      if (index.idle_count() == 0) continue;
      needed -= index.idle_count() * (one_per_node ? 1 : room(index.idle_nodes().next(), demand));
    }
    if (needed <= 0) return true;
  }
  return used_nodes_have_room(pieces, needed, one_per_node);
}

[[gnu::noinline, gnu::flatten]] bool Space::used_nodes_have_room(const Pieces& pieces, std::int64_t needed,
                                                                 bool one_per_node) const {
  const Demand& demand = pieces.demand;
  for (const TypeId type : pieces.types) {
    const int uncounted_below = cluster_->types()[type].gpus + (idle_means_empty() ? 0 : 1);
    if (demand.devices >= uncounted_below && !demand.is_share()) continue;
    find_node(type, demand.gpus(), [&](NodeId id) {
      if (nodes_[id].idle >= uncounted_below) return true;
      needed -= one_per_node ? std::int64_t{holds(id, demand)} : room(id, demand);
      return needed <= 0;
    });
    if (needed <= 0) return true;
  }
  return false;
}

[[gnu::noinline]] int Space::idle_for(NodeId id, const Demand& demand) const {
  const NodeType& type = cluster_->type_of(id);
  return type.mixed.empty() ? node(id).idle : std::popcount(idle_devices(id) & demand.devices_on(type));
}

bool Space::shared_device_holds(NodeId id, const Demand& demand) const {
  bool found = false;
  for_each_shared_device(id, [&](int, const FreeDevice& free) { found = found || holds(id, free, demand); });
  return found;
}

[[gnu::noinline]] std::int64_t Space::room(NodeId id, const Demand& demand) const {
  const NodeType& type = cluster_->type_of(id);
  const FreeNode& free = node(id);
  std::int64_t on_devices = demand.room_on_idle(type, demand.models == 0 ? free.idle : idle_for(id, demand));
  if (demand.is_share()) {
    for_each_shared_device(id, [&](int, const FreeDevice& device) {
      on_devices += demand.room_on_device(type, device.share, device.memory, device.taken);
    });
  }
  return std::min(on_devices, demand.room_on_host(free.cpus, free.memory));
}

[[gnu::flatten]] void Space::append_pieces(const Spot& spot, const Demand& demand, Allocation& allocation) const {
  Piece& piece = allocation.emplace_back(demand.piece_on(spot.node, cluster_->type_of(spot.node)));
  if (piece.whole) return;
  if (demand.is_share()) {
    piece.bank = static_cast<std::int16_t>(spot.device / devices_per_bank);
    piece.devices = std::uint64_t{1} << (spot.device % devices_per_bank);
    if (demand.slots.width > 0) {
      piece.slices = spot.slices != 0 ? spot.slices : demand.slots.last_open(device(spot.node, spot.device).taken);
    }
    return;
  }
  const std::uint64_t usable = demand.devices_on(cluster_->type_of(spot.node));
  if (spot.devices != 0 && (spot.devices & ~usable) == 0) {
    piece.devices = spot.devices;
  } else {
    name_lowest_devices(allocation, usable);
  }
}

void Space::name_lowest_devices(Allocation& allocation, std::uint64_t usable) const {
  int missing = allocation.back().device_count;
  for (std::int16_t bank = 0; missing > 0 && bank < banks_per_node_; ++bank) {
    const std::uint64_t idle = bank_of(allocation.back().node, bank).idle & usable;
    if (idle == 0) continue;
    if (allocation.back().continued) {
      const Piece& last = allocation.back();
      allocation.push_back({.node = last.node, .gpu_memory = last.gpu_memory, .share = last.share});
    }
    std::uint64_t rest = idle;
    std::int16_t taken = 0;
    for (; taken < missing && rest != 0; ++taken) rest &= rest - 1;
    missing -= taken;
    Piece& piece = allocation.back();
    piece.bank = bank;
    piece.devices = idle ^ rest;
    piece.device_count = taken;
    piece.continued = missing > 0;
  }
}

[[gnu::noinline]] void Space::refuse(const Piece& piece, const char* what) {
  throw RunError(fmt::format("an allocation on node {} takes {} that are not free", piece.node, what));
}

template <int Sign>
[[gnu::flatten]] void Space::change_named(const Piece& piece) {
  if (!piece.whole) {
    change_node<Sign>(piece.node, piece);
  } else {
    change_whole_nodes<Sign>(piece);
  }
  free_gpus_ += Sign * piece.gpus();
  if (Sign > 0 && !only_gpus_count_) refusals_.note_gain(piece.node, piece.nodes);
  for (NodeWatcher* watcher : watchers_) watcher->nodes_changed(piece.node, piece.nodes);
}

template <int Sign>
void Space::change_whole_nodes(const Piece& piece) {
  if (in_bulk(piece)) {
    LevelIndex& index = levels_[nodes_[piece.node].type];
    const bool valid =
        Sign < 0 ? index.erase_idle(piece.node, piece.nodes) : index.insert_idle(piece.node, piece.nodes);
    if (!valid) refuse(piece, "nodes");
  } else {
    change_each_node<Sign>(piece);
  }
}

template <int Sign>
[[gnu::noinline]] void Space::change_each_node(const Piece& piece) {
  for (NodeId id = piece.node; id < piece.node + piece.nodes; ++id) change_node<Sign>(id, piece);
}

template <int Sign>
void Space::change_node(NodeId id, const Piece& piece) {
  if (Sign < 0 && held_in_bulk(id)) refuse(piece, "devices");
  FreeNode& free = nodes_[id];
  free.cpus += Sign * piece.cpus;
  free.memory += Sign * piece.memory;
  if (Sign < 0 && (free.cpus < 0 || free.memory < 0)) refuse(piece, "CPUs or memory");
  if (piece.device_count == 0) return;

  piece.is_share() ? change_share<Sign>(id, piece) : change_devices<Sign>(id, piece);
  LevelIndex& index = levels_[free.type];
  if (free.gpus > 0 || jobs_without_gpus_) index.erase(level_for(free.gpus), id);
  free.gpus += Sign * piece.device_count * piece.share;
  if (free.gpus > 0 || jobs_without_gpus_) index.insert(level_for(free.gpus), id);
}

template <int Sign>
void Space::change_devices(NodeId id, const Piece& piece) {
  const auto flip = [&](int bank, std::uint64_t devices) {
    std::uint64_t& idle = bank_of(id, bank).idle;
    if (Sign < 0 && (idle & devices) != devices) refuse(piece, "devices");
    idle ^= devices;
  };
  if (piece.whole) {
    for (int bank = 0; bank < banks_per_node_; ++bank) flip(bank, all_devices(piece.device_count, bank));
  } else {
    flip(piece.bank, piece.devices);
  }
  nodes_[id].idle += Sign * piece.device_count;
}

template <int Sign>
[[gnu::noinline]] void Space::change_share(NodeId id, const Piece& piece) {
  FreeNode& host = nodes_[id];
  Bank& bank = bank_of(id, piece.bank);
  const auto flip = [&] {
    bank.idle ^= piece.devices;
    bank.shared ^= piece.devices;
    host.idle += Sign;
  };
  FreeDevice& free = shared_devices_[cluster_->first_device(id) + piece.first_device()];
  if (Sign < 0 && (bank.shared & piece.devices) == 0) {
    free = device(id, piece.first_device());
    flip();
  }
  if (Sign < 0 && (free.taken & piece.slices) != 0) refuse(piece, "MIG slices");
  free.change(Sign, piece);
  if (Sign < 0 && (free.share < 0 || free.memory < 0)) refuse(piece, "a share or memory of a device");
  if (free.share == one_gpu) flip();

  int largest = 0;
  for_each_shared_device(id, [&](int, const FreeDevice& shared) { largest = std::max(largest, shared.share); });
  host.largest_share = static_cast<std::int16_t>(largest);
}

template void Space::change_named<-1>(const Piece&);
template void Space::change_named<+1>(const Piece&);

}  // namespace farm
