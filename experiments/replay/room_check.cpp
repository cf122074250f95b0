#include "experiments/replay/room_check.hpp"

#include <algorithm>

#include "experiments/replay/wait_causes.hpp"

namespace farm::experiments {

RoomCheck::RoomCheck(const Space& space, std::span<const Shape> shapes)
    : space_(space), shapes_(shapes), healthy_(space.cluster(), shapes), faultless_(space.cluster(), shapes) {
  const Cluster& cluster = space.cluster();
  for (TypeId type = 0; type < std::ssize(cluster.types()); ++type) {
    idle_by_type_.push_back(cluster.count_of(type) * cluster.types()[type].capacity());
  }
}

void RoomCheck::job_changed(const Piece& piece, int sign) {
  for (Space* space : {&healthy_, &faultless_}) sign < 0 ? space->take(piece) : space->give(piece);
  idle_by_type_[space_.cluster().type_id(piece.node)] += sign * piece.gpus();
}

void RoomCheck::outage_changed(const Piece& piece, analysis::Schedule::Outage reason, int sign) {
  if (reason == analysis::Schedule::Outage::downtime) sign < 0 ? faultless_.take(piece) : faultless_.give(piece);
  has_owners_ = reason == analysis::Schedule::Outage::owner;
  pieces_down_ -= sign;
  idle_by_type_[space_.cluster().type_id(piece.node)] += sign * piece.gpus();
}

std::optional<std::string_view> RoomCheck::obstacle(ShapeId id) {
  const Shape& shape = shapes_[id];
  if (space_.fits(shape)) return std::nullopt;
  if (pieces_down_ > 0 && healthy_.fits(shape)) {
    if (has_owners_) return wait_cause::owners.name;
    return (faultless_.fits(shape) ? wait_cause::failed : wait_cause::downtime).name;
  }
  const Relaxed& less = relaxed(id);
  const bool wants_npus = shape.request.accelerator == Accelerator::npu;
  const std::string_view too_few = (wants_npus ? wait_cause::too_few_npus : wait_cause::too_few_gpus).name;
  if (idle_for(less.devices_only) < shape.gpus()) return too_few;
  if (space_.fits(less.without_memory)) return wait_cause::memory.name;
  if (space_.fits(less.devices_only)) return wait_cause::cpus.name;
  // Devices that are too small for the job would be of no use to it even side by side.
  return idle_for(shape) < shape.gpus() ? too_few : wait_cause::fragmented.name;
}

const RoomCheck::Relaxed& RoomCheck::relaxed(ShapeId id) {
  if (const auto known = relaxed_.find(id); known != relaxed_.end()) return known->second;
  Request request = shapes_[id].request;
  request.gpu_memory = 1;  // 0 would ask for the same share of memory as of the device.
  request.memory = 0;
  Relaxed& less = relaxed_[id];
  less.without_memory = make_shape(request, space_.cluster());
  request.cpus = 0;
  less.devices_only = make_shape(request, space_.cluster());
  return less;
}

Milli RoomCheck::idle_for(const Shape& shape) const {
  std::map<std::string_view, Milli> by_cluster;
  Milli most = 0;
  for (const TypeId type : shape.eligible) {
    most = std::max(most, by_cluster[space_.cluster().types()[type].cluster] += idle_by_type_[type]);
  }
  return most;
}

}  // namespace farm::experiments
