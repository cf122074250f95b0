#include "engine/model/shape.hpp"

#include <algorithm>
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

bool allows_model(const Request& request, const NodeType& type) {
  return request.models.empty() || type.model.empty() ||
         std::ranges::count(request.models, model_key(type.model), model_key) > 0;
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
    if (features_bind && !meets_constraint(type.features, request.constraint)) continue;
    const bool right_device = type.accelerator == request.accelerator && type.gpu_memory >= request.gpu_memory &&
                              rounded_up(piece, type) && allows_model(request, type);
    if ((request.gpus == 0 || right_device) && (!pools_bind || lists(type.pools, request.pool))) eligible.push_back(id);
  }
  return eligible;
}

std::int64_t times_within(std::int64_t have, std::int64_t need) { return need > 0 ? have / need : unlimited; }

std::int64_t room_when_empty(const NodeType& type, const Demand& demand) {
  return std::min(demand.room_on_idle(type, type.gpus), demand.room_on_host(type.cpus, type.memory));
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
  const Demand asked = part_of(shape.request, 1, workers);
  const auto kind = [&](const NodeType& type) {
    return std::pair(workers > 1 ? type.cluster : std::string(), rounded_up(asked, type).value_or(asked));
  };
  for (const auto& [key, types] : grouped(cluster, shape.eligible, kind)) {
    Pieces pieces = pieces_on(cluster, types, workers, key.second);
    if (room_when_empty(cluster, pieces, workers) >= workers) shape.layouts.push_back({.rest = std::move(pieces)});
  }
}

void add_gang_layouts(Shape& shape, const Cluster& cluster) {
  const Milli gpus = shape.gpus();
  const auto kind = [](const NodeType& type) { return std::tuple(type.cluster, model_key(type.model), type.gpus); };
  for (const auto& [key, types] : grouped(cluster, shape.eligible, kind)) {
    const Milli size = cluster.types()[types.front()].capacity();
    if (size == 0 || size >= gpus || gpus > cluster.capacity()) continue;
    Layout layout{.whole =
                      pieces_on(cluster, types, static_cast<int>(gpus / size), part_of(shape.request, size, gpus))};
    if (gpus % size > 0) layout.rest = pieces_on(cluster, types, 1, part_of(shape.request, gpus % size, gpus));
    // A node that holds a whole piece also holds the smaller remainder.
    if (room_when_empty(cluster, layout.whole, 1) >= layout.whole.count &&
        (layout.rest.count == 0 || room_when_empty(cluster, layout.rest, 1) > layout.whole.count)) {
      shape.layouts.push_back(std::move(layout));
    }
  }
}

/// A job that lists several pools runs within one of them.
void add_layouts_of_each_pool(Shape& shape, const Cluster& cluster) {
  std::set<TypeId> eligible;
  Request request = shape.request;
  for (const std::string& pool : pools_of(shape.request)) {
    request.pool = pool;
    const Shape within = make_shape(request, cluster);
    eligible.insert(within.eligible.begin(), within.eligible.end());
    shape.layouts.insert(shape.layouts.end(), within.layouts.begin(), within.layouts.end());
  }
  shape.eligible.assign(eligible.begin(), eligible.end());
}

std::optional<Piece> sole_piece_of(const Shape& shape, const Cluster& cluster) {
  if (cluster.types().size() > 1 || !shape.can_run()) return std::nullopt;
  const NodeType& type = cluster.types().front();
  const auto& [whole, rest] = shape.layouts.front();
  if (whole.count > 0 && rest.count > 0) return std::nullopt;
  Piece piece = (whole.count > 0 ? whole : rest).demand.piece_on(0, type);
  piece.nodes = whole.count + rest.count;
  const bool is_one_bank = piece.nodes == 1 && piece.share == one_gpu && type.gpus <= devices_per_bank;
  return piece.whole || is_one_bank ? std::optional(piece) : std::nullopt;
}

}  // namespace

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
  Shape shape{.request = request, .device_class = cluster.class_for(request.accelerator)};
  // An elastic job may still run on fewer GPUs than it asks for.
  if (request.least_gpus() > cluster.capacity()) return shape;
  if (request.pool.find(',') != std::string::npos) {
    add_layouts_of_each_pool(shape, cluster);
  } else {
    shape.eligible = eligible_types(request, cluster);
    add_worker_layouts(shape, cluster);
    if (request.workers == 0) add_gang_layouts(shape, cluster);
  }
  std::stable_sort(shape.layouts.begin(), shape.layouts.end(),
                   [](const Layout& one, const Layout& other) { return one.piece_count() < other.piece_count(); });
  shape.sole_piece = sole_piece_of(shape, cluster);
  return shape;
}

}  // namespace farm
