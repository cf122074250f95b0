#include "engine/metrics/fragmentation/idle_causes.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace farm {
namespace {

/// The types with the right model, device class and pool, whatever their size.
std::vector<TypeId> accepted_types(const Request& request, const Cluster& cluster) {
  const Request smallest{.gpus = 1,
                         .models = request.models,
                         .pool = request.pool,
                         .accelerator = request.accelerator,
                         .constraint = request.constraint};
  return make_shape(smallest, cluster).eligible;
}

/// The piece that a request would put on a node of a type that it accepts, be the node's CPUs and memories ever so
/// small. Nothing if it is GPUs that the node, or all those of its kind, lack.
std::optional<Demand> piece_for_idle(const Shape& shape, const Cluster& cluster, TypeId id) {
  if (const Demand* demand = demand_on(shape, id)) return *demand;
  const Request& request = shape.request;
  const NodeType& type = cluster.types()[id];
  const Demand piece = request.workers > 0 ? part_of(request, 1, request.workers)
                                           : part_of(request, std::min(request.gpus, type.capacity()), request.gpus);
  const bool lacks_other = piece.gpu_memory > type.gpu_memory || piece.room_on_host(type.cpus, type.memory) == 0;
  return lacks_other && !type.mig && piece.devices > 0 && piece.devices <= type.gpus ? std::optional(piece)
                                                                                     : std::nullopt;
}

}  // namespace

IdleCauses::IdleCauses(const Cluster& cluster, std::span<const Shape> shapes, Weighting weighting) {
  std::vector<TypicalRequest> requests = typical_requests_by_memory(shapes, weighting);
  std::erase_if(requests, [](const TypicalRequest& request) { return request.shape->gpus() == 0; });
  std::vector<std::vector<TypicalRequest>> accepting(cluster.types().size());
  for (const TypicalRequest& request : requests) {
    total_weight_ += request.weight;
    for (const TypeId type : accepted_types(request.shape->request, cluster)) accepting[type].push_back(request);
  }
  // Any share of the workload, typical or not, can leave a part of a device idle.
  for (const Shape& shape : shapes) {
    for (const Layout& layout : shape.layouts) has_one_cause_ &= !layout.rest.demand.is_share();
  }
  for (TypeId id = 0; id < std::ssize(cluster.types()); ++id) types_.push_back(tabulate(cluster, id, accepting[id]));
}

IdleCauses::OfType IdleCauses::tabulate(const Cluster& cluster, TypeId id,
                                        const std::vector<TypicalRequest>& requests) {
  const NodeType& type = cluster.types()[id];
  std::int64_t right_model = 0;
  std::vector<WeightedDemand> demands;
  for (const auto& [shape, weight] : requests) {
    right_model += weight;
    if (auto piece = piece_for_idle(*shape, cluster, id)) {
      piece->gpu_memory = piece->memory_on(type);
      demands.push_back({*piece, weight});
    }
  }

  OfType tables{right_model, std::vector<std::int64_t>(type.gpus + 1), UsableTable(type, demands)};
  for (const auto& [demand, weight] : demands) {
    // A request for one device is never short of devices, only of a large enough share.
    for (int idle = demand.devices == 1 ? 0 : demand.devices; idle <= type.gpus; ++idle) {
      tables.enough_gpus[idle] += weight;
    }
    has_one_cause_ &= demand.gpu_memory <= type.gpu_memory;
    if (type.memory != unlimited && demand.memory > 0 && demand.gpu_memory <= type.gpu_memory) {
      tables.needs_memory.push_back({demand, weight});
    }
  }
  std::stable_sort(tables.needs_memory.begin(), tables.needs_memory.end(),
                   [](const auto& one, const auto& other) { return one.demand.memory > other.demand.memory; });
  has_one_cause_ &= right_model == total_weight_ && tables.usable.top_row() == 0 && tables.needs_memory.empty();

  const FreeNode empty{.cpus = type.cpus,
                       .memory = type.memory,
                       .gpus = static_cast<std::int32_t>(type.capacity()),
                       .idle = static_cast<std::int16_t>(type.gpus)};
  tables.when_empty = split(tables, empty, [](auto /*visit*/) {});
  return tables;
}

IdleSplit IdleCauses::on_node(const Space& space, NodeId id) const {
  const FreeNode& free = space.node(id);
  if (free.gpus == 0) return {};
  return split(types_[space.cluster().type_id(id)], free, [&](auto visit) {
    if (free.largest_share > 0) space.for_each_shared_device(id, [&](int, const FreeDevice& one) { visit(one); });
  });
}

// Each amount is what passes one more test than the amount before it.
template <class ForEachShared>
IdleSplit IdleCauses::split(const OfType& tables, const FreeNode& free, ForEachShared for_each_shared) const {
  const UsableTable& usable = tables.usable;
  const int row = usable.row_for(free.cpus);
  const std::int64_t with_model = free.gpus * tables.right_model;
  const std::int64_t with_gpus = free.gpus * tables.enough_gpus[free.idle];
  std::int64_t with_share = free.idle * one_gpu * tables.enough_gpus[free.idle];
  std::int64_t with_gpu_memory = usable.on_idle_devices(usable.top_row(), free.idle);
  std::int64_t with_cpus = usable.on_idle_devices(row, free.idle);
  for_each_shared([&](const FreeDevice& device) {
    with_share += usable.on_shared_device(usable.top_row(), {device.share, device.taken, unlimited});
    with_gpu_memory += usable.on_shared_device(usable.top_row(), device);
    with_cpus += usable.on_shared_device(row, device);
  });

  std::int64_t without_memory = 0;
  for (const WeightedDemand& entry : tables.needs_memory) {
    const Demand& demand = entry.demand;
    if (demand.memory <= free.memory) break;
    if (demand.cpus > free.cpus) continue;
    Milli room = free.idle >= demand.devices ? free.idle * one_gpu : 0;
    for_each_shared([&](const FreeDevice& device) {
      if (device.share >= demand.share && device.memory >= demand.gpu_memory && demand.slots.fit_beside(device.taken))
        room += device.share;
    });
    without_memory += room * entry.weight;
  }
  return {free.gpus * total_weight_ - with_model,
          with_model - with_gpus,
          with_gpus - with_share,
          with_share - with_gpu_memory,
          with_gpu_memory - with_cpus,
          without_memory,
          with_cpus - without_memory};
}

IdleLedger::IdleLedger(const Space& space, const IdleCauses& causes) : space_(space), causes_(causes) {
  const Cluster& cluster = space.cluster();
  capacity_ = cluster.capacity(main_class);
  for (TypeId type = 0; type < std::ssize(cluster.types()); ++type) {
    if (cluster.class_for(cluster.types()[type].accelerator) != main_class) continue;
    for (int cause = 0; cause < idle_cause_count; ++cause) {
      total_[cause] += cluster.count_of(type) * causes.on_empty_node(type)[cause];
    }
  }
}

[[gnu::flatten]] void IdleLedger::change(const Piece& piece, int sign) {
  if (piece.whole && space_.idle_means_empty()) {
    const IdleSplit& empty = causes_.on_empty_node(space_.cluster().type_id(piece.node));
    const std::int64_t nodes = std::int64_t{sign} * piece.nodes;
#pragma GCC unroll idle_cause_count
    for (int cause = 0; cause < idle_cause_count; ++cause) total_[cause] -= empty[cause] * nodes;
    return;
  }
  if (splits_.empty()) list_nodes();
  for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
    const IdleSplit now = causes_.on_node(space_, node);
    IdleSplit& before = splits_[node];
#pragma GCC unroll idle_cause_count
    for (int cause = 0; cause < idle_cause_count; ++cause) {
      total_[cause] += now[cause] - std::exchange(before[cause], now[cause]);
    }
  }
}

[[gnu::noinline]] void IdleLedger::list_nodes() {
  for (const auto& [first, count, type] : space_.cluster().stretches()) {
    splits_.insert(splits_.end(), count, causes_.on_empty_node(type));
  }
}

}  // namespace farm
