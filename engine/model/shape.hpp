#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "engine/model/allocation.hpp"
#include "engine/model/cluster.hpp"
#include "engine/model/job.hpp"

namespace farm {

/// What one piece of a job needs from one node.
struct Demand {
  int devices = 0;
  int share = 0;       ///< Of each device. Below `one_gpu` only with a single device.
  MiB gpu_memory = 0;  ///< On each device; 0 takes the same share of memory as of the device.
  Milli cpus = 0;
  MiB memory = 0;
  MigSlots slots;  ///< For a MIG instance, whose share and GPU memory are then its profile's.
  /// If not 0, the bits of the models that its whole GPUs must be of on a node that has several.
  std::uint64_t models = 0;

  /// A mask of the devices that it may take on such a node, in any bank.
  std::uint64_t devices_on(const NodeType& type) const { return models == 0 ? ~std::uint64_t{0} : of_models_on(type); }
  std::uint64_t of_models_on(const NodeType& type) const;
  Milli gpus() const { return Milli{devices} * share; }
  bool is_share() const { return devices == 1 && share < one_gpu; }
  /// The memory that it takes on each device of such a node; 0 if that memory is not counted.
  MiB memory_on(const NodeType& type) const {
    if (type.gpu_memory == unlimited) return 0;
    return gpu_memory > 0 ? gpu_memory : type.gpu_memory * share / one_gpu;
  }

  /// What it takes of a node of that type, with no devices named.
  Piece piece_on(NodeId node, const NodeType& type) const {
    return {.node = node,
            .cpus = cpus,
            .memory = memory,
            .gpu_memory = memory_on(type),
            .device_count = static_cast<std::int16_t>(devices),
            .share = static_cast<std::int16_t>(share),
            .whole = devices == type.gpus && share == one_gpu};
  }

  /// How many such demands fit on that many idle devices, on a device with that much free, and on a host with that
  /// much.
  std::int64_t room_on_idle(const NodeType& type, int idle) const;
  std::int64_t room_on_device(const NodeType& type, int free_share, MiB free_memory, Slices taken) const;
  std::int64_t room_on_host(Milli free_cpus, MiB free_memory) const;

  auto operator<=>(const Demand&) const = default;
};

/// Equal pieces of a job, and the node types that could hold one of them.
struct Pieces {
  int count = 0;
  Demand demand;
  std::vector<TypeId> types;  ///< Sorted.

  bool suit(TypeId type) const { return types.front() == type || std::binary_search(types.begin(), types.end(), type); }
};

/// One way to lay a job over nodes.
struct Layout {
  Pieces whole;  ///< Each takes all the GPUs of a node, unless the layout is uneven.
  Pieces rest;   ///< The job itself if one node holds it, a gang's remainder, or its workers.
  /// The workers cannot have equal GPUs, as with 3 + 2. Those with one more are in `whole`, and need no whole node.
  bool is_uneven = false;

  int piece_count() const { return whole.count + rest.count; }
};

/// A request, worked out for one cluster.
struct Shape {
  Request request;
  DeviceClass device_class = main_class;
  std::vector<Layout> layouts;   ///< Those that the empty cluster can hold, fewest pieces first.
  std::vector<TypeId> eligible;  ///< The types with the right model, GPU memory and pool, however few their GPUs.
  double job_share = 0;          ///< The workload's expected share of jobs with this request.
  double gpu_time_share = 0;     ///< The same for GPU time.
  /// If the cluster has one type of node, and one piece of whole GPUs can hold the job: that piece, put at node 0 and
  /// with no devices named.
  std::optional<Piece> sole_piece;

  Milli gpus() const { return request.gpus; }
  /// What it takes of the cluster's main class of devices.
  Milli main_gpus() const { return device_class == main_class ? request.gpus : 0; }
  bool can_run() const { return !layouts.empty(); }
};

inline bool has_elastic_jobs(std::span<const Shape> shapes) {
  return std::ranges::any_of(shapes, [](const Shape& shape) { return shape.request.is_elastic(); });
}

/// The part `numerator / denominator` of a request.
Demand part_of(const Request& request, std::int64_t numerator, std::int64_t denominator);

/// The request for another number of whole GPUs, with CPUs and memory in proportion and no workers.
Request resized(Request request, Milli gpus);
/// The pools that a request lists; the empty name alone if it lists none.
std::vector<std::string> pools_of(const Request& request);

/// Leaves the two shares at 0.
Shape make_shape(const Request& request, const Cluster& cluster);

}  // namespace farm
