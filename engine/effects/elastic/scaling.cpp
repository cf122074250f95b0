#include "engine/effects/elastic/scaling.hpp"

#include <algorithm>
#include <limits>

namespace farm {

Scaling::Scaling(const RunState& state, const HardwareSettings& hardware) : state_(state), hardware_(hardware) {
  for (const std::string& name : hardware.measured_on) of_source_.push_back(hardware.models.find(name));
  if (!of_source_.empty()) {
    for (const NodeType& type : state.cluster.types()) of_type_.push_back(hardware.models.find(type.model));
  }
  if (!hardware.speeds || hardware.speeds->table.empty()) return;

  const Names& classes = state.texts.names.classes;
  for (NameId id = 0; id < classes.size(); ++id) {
    Rows& rows = rows_.emplace_back(Rows{hardware.speeds->table.of(classes[id])});
    if (rows.speeds == nullptr) continue;
    for (const NodeType& type : state.cluster.types()) rows.by_type.push_back(rows.speeds->on(type.model));
  }
  for (const Job& job : state.jobs) {
    const ClassSpeeds* speeds = rows_[job.job_class].speeds;
    const std::string measured_on = of_source_.empty() ? "" : hardware.measured_on[job.source];
    reference_.push_back(speeds ? speeds->reference(measured_on, state.shapes[job.shape].request.devices()) : 0);
  }
}

double Scaling::speed(JobId id, TypeId type, int gpus, int nodes) const {
  if (model_ != nullptr) return model_->speed(id, type, gpus, nodes);
  const Job& job = state_.job(id);
  const Shape& shape = state_.shape_of(id);
  const int asked = shape.request.devices();
  if (asked == 0) return 1;
  if (!hardware_.speeds) return model_ratio(type, job) * (static_cast<double>(gpus) / asked);

  if (!rows_.empty() && rows_[job.job_class].speeds != nullptr) {
    const auto& [speeds, by_type] = rows_[job.job_class];
    if (by_type[type] == nullptr || reference_[id] == 0) return 0;
    return by_type[type]->at(gpus) / reference_[id] * node_ratio(shape, nodes) *
           (speeds->tells_models_apart() ? 1 : model_ratio(type, job));
  }
  const double serial = hardware_.speeds->serial;
  const auto time_on = [&](int count) { return serial + (1 - serial) / count; };
  return model_ratio(type, job) * (time_on(asked) / time_on(gpus)) * node_ratio(shape, nodes);
}

int Scaling::least_gpus(JobId job) const {
  const int least = state_.shape_of(job).request.least_devices();
  return model_ != nullptr ? std::max(least, model_->sizes(job).first) : least;
}

int Scaling::most_gpus(JobId job) const {
  const Shape& shape = state_.shape_of(job);
  const auto present = static_cast<int>(state_.cluster.capacity(shape.device_class) / one_gpu);
  const int most = std::min(shape.request.most_devices(), present);
  return std::max(least_gpus(job), model_ != nullptr ? std::min(most, model_->sizes(job).second) : most);
}

Work Scaling::work_left(JobId job) const {
  return std::max(Work{state_.job(job).estimate} - work_done(job), least_work);
}

int Scaling::fewest_nodes(TypeId type, int gpus) const {
  const int size = std::max(state_.cluster.types()[type].gpus, 1);
  return (gpus + size - 1) / size;
}

double Scaling::model_ratio(TypeId type, const Job& job) const {
  if (of_source_.empty()) return 1;
  const DeviceModel* reference = of_source_[job.source];
  if (reference == nullptr || of_type_[type] == nullptr) return 1;
  if (state_.shapes[job.shape].request.accelerator != reference->accelerator) return 1;
  const std::string& job_class = state_.texts.names.classes[job.job_class];
  return of_type_[type]->speed_for(job_class) / reference->speed_for(job_class);
}

// A job that no node could hold has the penalty in its run time already.
double Scaling::node_ratio(const Shape& shape, int nodes) const {
  const double penalty = hardware_.speeds->across_nodes;
  if (penalty == 1) return 1;
  const auto holds_it = [&](TypeId type) { return fewest_nodes(type, shape.request.devices()) == 1; };
  return (std::ranges::any_of(shape.eligible, holds_it) ? 1 : penalty) / (nodes > 1 ? penalty : 1);
}

double JobSpeeds::speed(const Running& running) const {
  const Allocation& pieces = running.allocation;
  const auto is_elsewhere = [&](const Piece& piece) { return piece.nodes > 1 || piece.node != pieces.front().node; };
  const int nodes = std::ranges::any_of(pieces, is_elsewhere) ? 2 : 1;  // Speeds tell only one node from several.
  const int gpus = state_.shape_of(running).request.devices();
  double slowest = std::numeric_limits<double>::infinity();
  for (const Piece& piece : pieces) {
    slowest = std::min(slowest, scaling_.speed(running.job, state_.cluster.type_id(piece.node), gpus, nodes));
  }
  return slowest;
}

std::string_view JobSpeeds::stall_cause() const {
  const auto stands = [&](const Running& running) { return running.job != no_job && speed(running) == 0; };
  return std::ranges::any_of(state_.slots, stands)
             ? "a job is on a model where hardware.speeds gives it 0; list the others under its source's models"
             : "";
}

}  // namespace farm
