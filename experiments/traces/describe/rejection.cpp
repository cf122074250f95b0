#include "experiments/traces/describe/rejection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "engine/model/shape.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments::traces {

// Gives the request its demands one at a time, until it no longer fits.
Rejection why_rejected(const Request& request, const Cluster& cluster) {
  std::set<std::string> models, pools;
  for (const NodeType& type : cluster.types()) {
    if (type.gpus > 0) models.insert(type.model);
    pools.insert(type.pools.begin(), type.pools.end());
  }
  const char* devices = request.accelerator == Accelerator::npu ? "NPUs" : "GPUs";
  Request part{.gpus = request.gpus > 0 ? one_gpu : 0, .accelerator = request.accelerator};
  const auto has_no_node = [&] { return make_shape(part, cluster).eligible.empty(); };
  const auto has_no_room = [&] { return !make_shape(part, cluster).can_run(); };
  if (has_no_node()) return {devices, "the nodes have none"};
  part.models = request.models;
  if (has_no_node()) {
    return {fmt::format("the GPU model {}", fmt::join(request.models, " or ")),
            fmt::format("the nodes have {}", fmt::join(models, ", "))};
  }
  part.pool = request.pool;
  if (has_no_node()) {
    return {"the pool " + request.pool, pools.contains(request.pool)
                                            ? fmt::format("it has no such {}", devices)
                                            : fmt::format("the nodes are in {}", fmt::join(pools, ", "))};
  }
  part.constraint = request.constraint;
  if (has_no_node()) return {"the features " + request.constraint, "no node that they may use has them"};
  part.gpu_memory = request.gpu_memory;
  if (has_no_node()) return {"too much GPU memory", "no GPU that they may use has as much"};
  part.gpus = request.gpus;
  part.workers = request.workers;
  if (has_no_room()) {
    return {fmt::format("too many {}", devices), "the nodes that they may use are too few or too small"};
  }
  part.cpus = request.cpus;
  return {has_no_room() ? "too many CPUs" : "too much memory", "the nodes that would otherwise suit them have less"};
}

std::string size_text(const Request& request) {
  std::string text = fmt::format("gpus {}", to_gpus(request.gpus));
  if (request.gpu_memory > 0) text += ", gpu_memory " + memory_text(request.gpu_memory);
  if (request.cpus > 0) text += fmt::format(", cpus {}", static_cast<double>(request.cpus) / one_cpu);
  if (request.memory > 0) text += ", memory " + memory_text(request.memory);
  if (request.workers > 0) text += fmt::format(", workers {}", request.workers);
  return text;
}

}  // namespace farm::experiments::traces
