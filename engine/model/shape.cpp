#include "engine/model/shape.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <tuple>

#include "engine/model/features.hpp"
#include "engine/model/model_names.hpp"

namespace farm {
namespace {

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// What a demand takes on such a node: with MIG, the smallest instance that holds it, if there is one.
std::optional<Demand> rounded_up(Demand demand, const NodeType& type) {
  if (!type.mig || demand.devices == 0) return demand;
  const std::optional<MigProfile> profile = type.mig->profile_for(demand.share, demand.gpu_memory, type.gpu_memory);
  if (!profile) return std::nullopt;
  if (demand.is_share()) {
    demand.share = profile->share();
    demand.gpu_memory = profile->memory_of(type.gpu_memory);
    demand.slots = demand.is_share() ? profile->slots : MigSlots{};
  }
  return demand;
}

bool names_model(const Request& request, const std::string& model) {
  return model.empty() || std::ranges::count(request.models, model_key(model), model_key) > 0;
}

std::uint64_t mixed_models_named(const Request& request, const NodeType& type) {
  std::uint64_t bits = 0;
  for (const NodeType::Part& part : type.mixed) bits |= names_model(request, part.model) ? part.bit : 0;
  return bits;
}

bool allows_model(const Request& request, const NodeType& type) {
  return request.models.empty() || names_model(request, type.model) || mixed_models_named(request, type) != 0;
}

/// A part of the shape's request, kept to the models that it names.
Demand demand_of(const Shape& shape, const Cluster& cluster, std::int64_t numerator, std::int64_t denominator) {
  Demand demand = part_of(shape.request, numerator, denominator);
  if (shape.request.models.empty() || demand.share < one_gpu) return demand;
  for (const TypeId type : shape.eligible) demand.models |= mixed_models_named(shape.request, cluster.types()[type]);
  return demand;
}

std::vector<TypeId> eligible_types(const Request& request, const Cluster& cluster) {
  const auto& types = cluster.types();
  const bool pools_bind = !request.pool.empty() &&
                          std::any_of(types.begin(), types.end(), [](const auto& type) { return !type.pools.empty(); });
  const bool features_bind = !request.constraint.empty() &&
                             std::ranges::any_of(types, [](const auto& type) { return !type.features.empty(); });
  const Demand piece = part_of(request, 1, std::max(request.workers, 1));
  std::vector<TypeId> eligible;
  for (TypeId id = 0; id < std::ssize(types); ++id) {
    const NodeType& type = types[id];
    if (features_bind && !meets_constraint(type.features, request.constraint, request.workers)) continue;
    const bool right_device = type.accelerator == request.accelerator && type.gpu_memory >= request.gpu_memory &&
                              rounded_up(piece, type) && allows_model(request, type);
    if ((request.gpus == 0 || right_device) && (!pools_bind || lists(type.pools, request.pool))) eligible.push_back(id);
  }
  return eligible;
}

std::int64_t times_within(std::int64_t have, std::int64_t need) { return need > 0 ? have / need : unlimited; }

std::int64_t room_when_empty(const NodeType& type, const Demand& demand) {
  const int usable = demand.models == 0 || type.mixed.empty() ? type.gpus : std::popcount(demand.devices_on(type));
  return std::min(demand.room_on_idle(type, usable), demand.room_on_host(type.cpus, type.memory));
}

Pieces pieces_on(const Cluster& cluster, const std::vector<TypeId>& types, int count, const Demand& demand) {
  Pieces pieces{.count = count, .demand = demand};
  for (const TypeId type : types) {
    if (room_when_empty(cluster.types()[type], demand) > 0) pieces.types.push_back(type);
  }
  return pieces;
}

std::int64_t room_when_empty(const Cluster& cluster, const Pieces& pieces, std::int64_t most_per_node) {
  std::int64_t room = 0;
  for (const TypeId type : pieces.types) {
    room += cluster.count_of(type) * std::min(most_per_node, room_when_empty(cluster.types()[type], pieces.demand));
  }
  return room;
}

template <class KeyOf>
auto grouped(const Cluster& cluster, const std::vector<TypeId>& types, KeyOf key_of) {
  std::map<decltype(key_of(NodeType{})), std::vector<TypeId>> groups;
  for (const TypeId type : types) groups[key_of(cluster.types()[type])].push_back(type);
  return groups;
}

/// A job on one node counts as one worker.
void add_worker_layouts(Shape& shape, const Cluster& cluster) {
  const int workers = std::max(shape.request.workers, 1);
  const Demand asked = demand_of(shape, cluster, 1, workers);
  const auto kind = [&](const NodeType& type) {
    return std::pair(workers > 1 ? type.cluster : std::string(), rounded_up(asked, type).value_or(asked));
  };
  for (const auto& [key, types] : grouped(cluster, shape.eligible, kind)) {
    Pieces pieces = pieces_on(cluster, types, workers, key.second);
    if (room_when_empty(cluster, pieces, workers) >= workers) shape.layouts.push_back({.rest = std::move(pieces)});
  }
}

/// Each worker has a node of its own, and an equal part of the CPUs and memory.
void add_uneven_layouts(Shape& shape, const Cluster& cluster) {
  const int workers = shape.request.workers;
  const auto larger_count = static_cast<int>(shape.gpus() / one_gpu % workers);
  const Demand larger = demand_of(shape, cluster, 1, workers);
  Demand smaller = larger;
  --smaller.devices;
  for (const auto& [name, types] :
       grouped(cluster, shape.eligible, [](const NodeType& type) { return type.cluster; })) {
    Layout layout{.whole = pieces_on(cluster, types, larger_count, larger),
                  .rest = pieces_on(cluster, types, workers - larger_count, smaller),
                  .is_uneven = true};
    if (room_when_empty(cluster, layout.whole, 1) >= larger_count &&
        room_when_empty(cluster, layout.rest, 1) >= workers) {
      shape.layouts.push_back(std::move(layout));
    }
  }
}

void add_gang_layouts(Shape& shape, const Cluster& cluster) {
  const Milli gpus = shape.gpus();
  const auto kind = [](const NodeType& type) { return std::tuple(type.cluster, model_key(type.model), type.gpus); };
  for (const auto& [key, types] : grouped(cluster, shape.eligible, kind)) {
    const Milli size = cluster.types()[types.front()].capacity();
    if (size == 0 || size >= gpus || gpus > cluster.capacity()) continue;
    Layout layout{.whole =
                      pieces_on(cluster, types, static_cast<int>(gpus / size), demand_of(shape, cluster, size, gpus))};
    if (gpus % size > 0) layout.rest = pieces_on(cluster, types, 1, demand_of(shape, cluster, gpus % size, gpus));
    // A node that holds a whole piece also holds the smaller remainder.
    if (room_when_empty(cluster, layout.whole, 1) >= layout.whole.count &&
        (layout.rest.count == 0 || room_when_empty(cluster, layout.rest, 1) > layout.whole.count)) {
      shape.layouts.push_back(std::move(layout));
    }
  }
}

Shape laid_out(const Request& request, const Cluster& cluster);

/// A job that lists several pools runs within one of them.
void add_layouts_of_each_pool(Shape& shape, const Cluster& cluster) {
  std::set<TypeId> eligible;
  Request request = shape.request;
  for (const std::string& pool : pools_of(shape.request)) {
    request.pool = pool;
    const Shape within = laid_out(request, cluster);
    eligible.insert(within.eligible.begin(), within.eligible.end());
    shape.layouts.insert(shape.layouts.end(), within.layouts.begin(), within.layouts.end());
  }
  shape.eligible.assign(eligible.begin(), eligible.end());
}

std::optional<Piece> sole_piece_of(const Shape& shape, const Cluster& cluster) {
  if (cluster.types().size() > 1 || !shape.can_run()) return std::nullopt;
  const NodeType& type = cluster.types().front();
  const Pieces& whole = shape.layouts.front().whole;
  const Pieces& rest = shape.layouts.front().rest;
  if ((whole.count > 0 && rest.count > 0) || rest.demand.models != 0) return std::nullopt;
  Piece piece = (whole.count > 0 ? whole : rest).demand.piece_on(0, type);
  piece.nodes = whole.count + rest.count;
  const bool is_one_bank = piece.nodes == 1 && piece.share == one_gpu && type.gpus <= devices_per_bank;
  return piece.whole || is_one_bank ? std::optional(piece) : std::nullopt;
}

Shape laid_out(const Request& request, const Cluster& cluster) {
  Shape shape{.request = request, .device_class = cluster.class_for(request.accelerator)};
  // An elastic job may still run on fewer GPUs than it asks for.
  if (request.least_gpus() > cluster.capacity()) return shape;
  if (request.pool.find(',') != std::string::npos) {
    add_layouts_of_each_pool(shape, cluster);
  } else {
    shape.eligible = eligible_types(request, cluster);
    const Milli one_each = request.workers * one_gpu;
    const bool is_uneven = one_each > 0 && request.gpus > one_each && request.gpus % one_each != 0;
    is_uneven ? add_uneven_layouts(shape, cluster) : add_worker_layouts(shape, cluster);
    if (request.workers == 0) add_gang_layouts(shape, cluster);
  }
  std::stable_sort(shape.layouts.begin(), shape.layouts.end(),
                   [](const Layout& one, const Layout& other) { return one.piece_count() < other.piece_count(); });
  shape.sole_piece = sole_piece_of(shape, cluster);
  return shape;
}

/// Whether that many nodes could hold all the workers of a layout.
bool fits_on(const Layout& layout, const Cluster& cluster, std::int64_t nodes) {
  std::multimap<std::int64_t, std::int64_t, std::greater<>> counts_by_room;
  for (const TypeId type : layout.rest.types) {
    counts_by_room.emplace(room_when_empty(cluster.types()[type], layout.rest.demand), cluster.count_of(type));
  }
  std::int64_t held = 0;
  for (const auto& [room, count] : counts_by_room) {
    held += room * std::min(count, nodes);
    nodes -= std::min(count, nodes);
  }
  return held >= layout.rest.count;
}

/// Slurm may give a job's nodes parts as unequal as the nodes are, such as 64 + 32 CPUs. Smaller workers, several on a
/// node, stand for those. They also serve a gang that may take only some of the GPUs in each node.
void split_finer(Shape& shape, const Cluster& cluster) {
  constexpr std::int64_t most_workers = 100'000;
  Request finer = shape.request;
  const bool is_gang = finer.workers == 0 && demand_of(shape, cluster, 1, 1).models != 0;
  if (!is_gang && !(finer.one_worker_per_node && finer.workers > 1)) return;
  const std::int64_t nodes = is_gang ? most_nodes : finer.workers;
  const std::int64_t units = finer.gpus > 0 ? finer.gpus / one_gpu : finer.cpus / one_cpu;
  finer.one_worker_per_node = false;
  while (++finer.workers <= std::min(units, most_workers)) {
    if (units % finer.workers != 0) continue;
    Shape split = laid_out(finer, cluster);
    std::erase_if(split.layouts, [&](const Layout& layout) { return !fits_on(layout, cluster, nodes); });
    if (!split.can_run()) continue;
    shape = std::move(split);
    return;
  }
}

}  // namespace

std::uint64_t Demand::of_models_on(const NodeType& type) const {
  std::uint64_t mask = type.mixed.empty() ? ~std::uint64_t{0} : 0;
  int device = 0;
  for (const NodeType::Part& part : type.mixed) {
    for (int left = part.gpus; left > 0; --left, ++device) mask |= std::uint64_t{(part.bit & models) != 0} << device;
  }
  return mask;
}

std::int64_t Demand::room_on_idle(const NodeType& type, int idle) const {
  return is_share() ? idle * room_on_device(type, one_gpu, type.gpu_memory, 0) : times_within(idle, devices);
}

std::int64_t Demand::room_on_device(const NodeType& type, int free_share, MiB free_memory, Slices taken) const {
  return std::min({times_within(free_share, share), times_within(free_memory, memory_on(type)),
                   slots.width == 0 ? unlimited : std::popcount(slots.open_starts(taken))});
}

std::int64_t Demand::room_on_host(Milli free_cpus, MiB free_memory) const {
  constexpr std::int64_t plenty = std::numeric_limits<std::int32_t>::max();  // Sums over all nodes must not overflow.
  return std::min({plenty, times_within(free_cpus, cpus), times_within(free_memory, memory)});
}

Demand part_of(const Request& request, std::int64_t numerator, std::int64_t denominator) {
  const auto part = [&](std::int64_t total) {
    return static_cast<std::int64_t>(__int128{total} * numerator / denominator);
  };
  const Milli gpus = part(request.gpus);
  return {.devices = static_cast<int>((gpus + one_gpu - 1) / one_gpu),
          .share = static_cast<int>(std::min(gpus, one_gpu)),
          .gpu_memory = gpus > 0 ? request.gpu_memory : 0,
          .cpus = part(request.cpus),
          .memory = part(request.memory)};
}

Request resized(Request request, Milli gpus) {
  const Demand total = part_of(request, gpus, request.gpus);
  request.gpus = gpus;
  request.cpus = total.cpus;
  request.memory = total.memory;
  request.workers = 0;
  return request;
}
std::vector<std::string> pools_of(const Request& request) {
  if (request.pool.find(',') == std::string::npos) return {request.pool};
  std::vector<std::string> pools;
  std::istringstream list(request.pool);
  for (std::string pool; std::getline(list >> std::ws, pool, ',');) pools.push_back(pool);
  return pools;
}

Shape make_shape(const Request& request, const Cluster& cluster) {
  Shape shape = laid_out(request, cluster);
  if (!shape.can_run() && !shape.eligible.empty()) split_finer(shape, cluster);
  return shape;
}

}  // namespace farm
