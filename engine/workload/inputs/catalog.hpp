#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/cluster.hpp"
#include "engine/model/job.hpp"
#include "engine/model/shape.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {

/// How much of a workload asks for one shape.
struct ShapeUse {
  ShapeId shape = 0;
  double jobs = 0;
  double seconds = 0;  ///< The run time of those jobs in all.
};

/// The shapes, names and notes that the parts of a workload gather while it is worked out.
/// Shapes are numbered here in order of first use; the finished workload sorts them.
struct Catalog {
  const Cluster& cluster;
  Accelerator loaded = Accelerator::gpu;  ///< The class of device that `load` is a share of.
  std::optional<Elasticity> elastic;
  std::vector<Shape> shapes;
  std::map<Request, ShapeId> ids;
  JobNames names;
  std::vector<std::string> notes;

  ShapeId add(const Request& asked) {
    const Request request = elastic ? elastic->applied_to(asked) : asked;
    const auto [entry, is_new] = ids.emplace(request, static_cast<ShapeId>(shapes.size()));
    if (is_new) shapes.push_back(make_shape(request, cluster));
    return entry->second;
  }

  double loaded_devices() const { return to_gpus(cluster.capacity_of(loaded)); }
  /// The devices of any class that a job of this shape holds, which are none if it cannot run.
  double devices_of(ShapeId shape) const { return shapes[shape].can_run() ? to_gpus(shapes[shape].gpus()) : 0; }
  /// Those of them that add to the load.
  double load_of(ShapeId shape) const { return shapes[shape].request.accelerator == loaded ? devices_of(shape) : 0; }

  /// Adds to the shapes' two shares, which the finished workload scales to sum to 1.
  void count(const std::vector<ShapeUse>& uses, double weight) {
    for (const ShapeUse& use : uses) {
      Shape& shape = shapes[use.shape];
      shape.job_share += weight * use.jobs;
      shape.gpu_time_share += weight * use.seconds * to_gpus(shape.gpus());
    }
  }
};

}  // namespace farm
