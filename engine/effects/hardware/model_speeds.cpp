#include "engine/effects/hardware/model_speeds.hpp"

#include <algorithm>
#include <limits>

namespace farm {

ModelSpeeds::ModelSpeeds(const RunState& state, const HardwareSettings& hardware)
    : state_(state), classes_(state.texts.names.classes) {
  for (const NodeType& type : state.cluster.types()) of_type_.push_back(hardware.models.find(type.model));
  for (const std::string& name : hardware.measured_on) of_source_.push_back(hardware.models.find(name));
}

double ModelSpeeds::speed_on(TypeId type, const Job& job) const {
  const DeviceModel* reference = of_source_[job.source];
  const Request& request = state_.shapes[job.shape].request;
  if (reference == nullptr || of_type_[type] == nullptr) return 1;
  if (request.gpus == 0 || request.accelerator != reference->accelerator) return 1;
  const std::string& job_class = classes_[job.job_class];
  return of_type_[type]->speed_for(job_class) / reference->speed_for(job_class);
}

double ModelSpeeds::speed(const Running& running) const {
  double slowest = std::numeric_limits<double>::infinity();
  for (const Piece& piece : running.allocation) {
    slowest = std::min(slowest, speed_on(state_.cluster.type_id(piece.node), state_.job(running.job)));
  }
  return slowest;
}

}  // namespace farm
