#include "policies/gavel/gpu_models.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "engine/effects/elastic/scaling.hpp"
#include "engine/model/model_names.hpp"

namespace farm::policies::gavel {

GpuModels::GpuModels(const View& view) : view_(view) {
  const Cluster& cluster = view.cluster();
  std::map<std::tuple<std::string, Accelerator, std::string>, int> numbers;
  for (TypeId id = 0; id < std::ssize(cluster.types()); ++id) {
    const NodeType& type = cluster.types()[id];
    int& model = model_of_type_.emplace_back(-1);
    if (type.gpus == 0 || cluster.count_of(id) == 0) continue;
    model = numbers.try_emplace({type.cluster, type.accelerator, model_key(type.model)}, count()).first->second;
    capacities_.resize(numbers.size());
    largest_node_.resize(numbers.size());
    capacities_[model] += cluster.count_of(id) * type.gpus;
    largest_node_[model] = std::max(largest_node_[model], type.gpus);
  }
  usable_ = capacities_;
  view.listen(*this);
}

void GpuModels::change(const Piece& piece, int sign) {
  const int model = model_of_type_[view_.cluster().type_id(piece.node)];
  if (model >= 0) usable_[model] += sign * piece.nodes * piece.device_count;
}

std::vector<double> GpuModels::speeds_of(JobId job) const {
  const Shape& shape = view_.shape_of(job);
  const Cluster& cluster = view_.cluster();
  const int gpus = shape.request.devices();
  const Demand one = part_of(shape.request, 1, gpus);
  std::vector<double> speeds(count());
  std::vector<std::int64_t> room(count());
  for (const TypeId id : shape.eligible) {
    const int model = model_of_type_[id];
    if (model < 0) continue;
    const NodeType& type = cluster.types()[id];
    room[model] += cluster.count_of(id) * std::min<std::int64_t>(type.gpus, one.room_on_host(type.cpus, type.memory));
    speeds[model] = std::max(speeds[model], view_.find<Scaling>()->speed(job, id, gpus));
  }
  for (int model = 0; model < count(); ++model) {
    if (room[model] < gpus) speeds[model] = 0;
  }
  return speeds;
}

std::vector<NodeGpus> GpuModels::place(JobId job, int model, Trial& trial) const {
  const Shape& shape = view_.shape_of(job);
  const std::size_t kept = trial.changes();
  std::vector<NodeGpus> nodes;
  int left = shape.request.devices();
  if (left == 0) take_part(shape, model, 0, trial, nodes);
  for (int part = left > 0 ? largest_node_[model] : 0; left > 0 && part > 0;) {
    part = std::min(part, left);
    if (take_part(shape, model, part, trial, nodes)) {
      left -= part;
    } else {
      --part;
    }
  }
  if (left == 0) return nodes;
  trial.undo(kept);
  return {};
}

bool GpuModels::take_part(const Shape& shape, int model, int gpus, Trial& trial, std::vector<NodeGpus>& nodes) const {
  const Space& space = view_.space();
  Allocation pieces;
  const auto has_room = [&](NodeId node) { return append_part(space, shape, {node, gpus}, pieces); };
  for (const TypeId type : shape.eligible) {
    if ((gpus > 0 && model_of_type_[type] != model) || !space.find_node(type, gpus * one_gpu, has_room)) continue;
    for (const Piece& piece : pieces) trial.take(piece);
    nodes.push_back({pieces.front().node, gpus});
    return true;
  }
  return false;
}

}  // namespace farm::policies::gavel
