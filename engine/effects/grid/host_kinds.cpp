#include "engine/effects/grid/host_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/model/errors.hpp"

namespace farm::grid {
namespace {

std::vector<double> speeds_by_class(const Settings& settings, const ByOperation& rated, const HostGroup& group,
                                    const Names& classes) {
  std::vector<double> speeds;
  for (NameId id = 0; id < classes.size(); ++id) {
    const auto mix = settings.operations.find(classes[id]);
    speeds.push_back(weighted_speed(group.rates, mix == settings.operations.end() ? rated : mix->second));
  }
  return speeds;
}

/// The most video memory of any task that such a node could hold.
MiB memory_needed(std::span<const Shape> shapes, const NodeType& type) {
  MiB most = 0;
  for (const Shape& shape : shapes) {
    const MiB wanted = shape.request.gpu_memory;
    if (shape.can_run() && wanted <= type.gpu_memory) most = std::max(most, wanted);
  }
  return most;
}

void mark_usable_states(HostKind& kind, const Sharing& sharing, MiB memory) {
  const double slowest = std::ranges::min(kind.speeds);
  for (const Activity& activity : kind.habits->activities) {
    const bool draws = activity.gpu == GpuUse::drawing;
    const bool usable = sharing.allows(activity) && activity.free_memory >= memory &&
                        (!draws || sharing.frames.piece_beside(activity.frame_time, slowest) > SimTime{});
    kind.usable.push_back(static_cast<std::uint8_t>(usable));
    if (draws && sharing.frames.keeps_floor(activity.frame_time)) {
      kind.heaviest_frame = std::max(kind.heaviest_frame, activity.frame_time);
    }
  }
}

void check_one_gpu_each(const Cluster& cluster, std::span<const Shape> shapes) {
  for (const NodeType& type : cluster.types()) {
    if (type.gpus == 1) continue;
    throw InputError(fmt::format("a host of a desktop grid has one GPU, and some nodes have {}", type.gpus),
                     {.key = "cluster", .advice = "write nodes: [{count: N, gpus: 1}]"});
  }
  for (const Shape& shape : shapes) {
    if (shape.gpus() == one_gpu && shape.request.workers <= 1) continue;
    throw InputError(
        fmt::format("a task on a desktop grid takes one whole GPU, and some jobs ask for {}", to_gpus(shape.gpus())),
        {.key = "workload", .advice = "use workload.search, or a source with gpus: 1"});
  }
}

}  // namespace

std::vector<std::vector<HostKind>> host_kinds(const Settings& settings, const Cluster& cluster,
                                              std::span<const Shape> shapes, const Names& classes) {
  const ByOperation rated = settings.rated_operations();
  std::vector<std::vector<HostKind>> kinds(settings.groups.size());
  for (std::size_t place = 0; place < kinds.size(); ++place) {
    const HostGroup& group = settings.groups[place];
    const NodeGroup& nodes = cluster.groups()[place];
    const HostKind common{.speeds = speeds_by_class(settings, rated, group, classes),
                          .benchmark_score = geometric_mean(group.rates, rated)};
    const MiB memory = memory_needed(shapes, nodes.type);
    const std::size_t forecasts = group.forecasts ? group.forecasts->size() : 0;
    const auto count = std::min<std::size_t>(nodes.count, std::max(group.owners->size(), forecasts));
    for (std::size_t turn = 0; turn < count; ++turn) {
      HostKind& kind = kinds[place].emplace_back(common);
      kind.habits = &(*group.owners)[turn % group.owners->size()];
      if (forecasts > 0) kind.forecast = &(*group.forecasts)[turn % forecasts];
      mark_usable_states(kind, settings.sharing, memory);
    }
  }
  return kinds;
}

void check_hosts(const Settings& settings, const Cluster& cluster, std::span<const Shape> shapes,
                 const Names& classes) {
  check_one_gpu_each(cluster, shapes);
  for (const std::vector<HostKind>& group : host_kinds(settings, cluster, shapes, classes)) {
    for (const HostKind& kind : group) {
      if (std::ranges::count(kind.usable, 1) > 0) return;
    }
  }
  throw InputError("no owner is ever in a state that this kind of sharing can use",
                   {.key = "grid",
                    .advice = "compare the owners' states with grid.sharing, their free_memory with the tasks' "
                              "gpu_memory, and their frame_time with grid.frames.floor"});
}

}  // namespace farm::grid
