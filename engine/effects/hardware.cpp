#include "engine/effects/hardware.hpp"

#include <fmt/format.h>

#include "engine/effects/draining.hpp"
#include "engine/effects/failures.hpp"
#include "engine/effects/hardware_meters.hpp"
#include "engine/effects/model_speeds.hpp"
#include "engine/effects/periodic_checkpoints.hpp"
#include "engine/effects/sharing_slowdown.hpp"
#include "engine/effects/topology.hpp"
#include "engine/model/accelerators.hpp"
#include "engine/simulation/scenario.hpp"

namespace farm {
namespace {

template <class Value>
void note_unused_classes(const ByClass<Value>& setting, const char* key, const Names& classes,
                         std::vector<std::string>& notes) {
  for (const auto& entry : setting.classes) {
    if (!classes.find(entry.first)) notes.push_back(fmt::format("{}: no job has the class \"{}\"", key, entry.first));
  }
}

}  // namespace

void add_hardware_effects(const RunState& state, std::vector<std::unique_ptr<Effect>>& effects) {
  const HardwareSettings& hardware = state.scenario.settings().hardware;
  const std::size_t others = effects.size();
  // Placements read these two, even in a fill.
  if (!hardware.measured_on.empty()) effects.push_back(std::make_unique<ModelSpeeds>(state));
  if (hardware.topology) effects.push_back(std::make_unique<Topology>(state));
  if (state.has_clock()) {
    if (hardware.sharing_slowdown) effects.push_back(std::make_unique<SharingSlowdown>(state));
    if (hardware.failures) effects.push_back(std::make_unique<Failures>(state));
    if (hardware.failures && Draining::is_needed(*hardware.failures)) {
      effects.push_back(std::make_unique<Draining>(state));
    }
    if (hardware.checkpoints) effects.push_back(std::make_unique<PeriodicCheckpoints>(state));
    if (effects.size() > others) effects.push_back(std::make_unique<GoodputMeter>(state));
    if (!hardware.wait_targets.empty()) effects.push_back(std::make_unique<WaitTargetMeter>());
  }
  if (capacity_of(state.cluster, Accelerator::npu) > 0) effects.push_back(std::make_unique<NpuMeter>(state));
}

std::vector<const Quantity*> hardware_metrics() {
  return {&NpuMeter::utilization, &NpuMeter::offered_load, &WaitTargetMeter::met,
          &GoodputMeter::goodput, &Topology::spread,       &Failures::faults,
          &Failures::restarts,    &Failures::lost_work,    &Failures::devices_down};
}

std::vector<std::string> hardware_notes(const Scenario& scenario) {
  const HardwareSettings& hardware = scenario.settings().hardware;
  const Names& classes = scenario.workload().names().classes;
  std::vector<std::string> notes;
  if (hardware.topology) note_unused_classes(hardware.topology->slowdown, "cluster.topology.classes", classes, notes);
  if (hardware.sharing_slowdown) note_unused_classes(*hardware.sharing_slowdown, "hardware.sharing", classes, notes);
  for (const DeviceModel& model : hardware.models.all()) {
    note_unused_classes<double>({.classes = model.class_speeds}, "hardware.models", classes, notes);
  }
  for (const NodeType& type : scenario.cluster().types()) {
    const DeviceModel* model = hardware.models.find(type.model);
    if (model != nullptr && model->accelerator == Accelerator::npu && type.accelerator == Accelerator::gpu) {
      notes.push_back(
          fmt::format("{} is an NPU, but counts as a GPU unless its nodes have accelerator: npu", type.model));
    }
  }
  const auto& failures = hardware.failures;
  if (failures && scenario.workload().mode() == Mode::fill) {
    notes.emplace_back("failures and downtime have no effect: a fill has no clock");
  } else if (failures && !hardware.checkpoints &&
             (failures->trace || failures->node_rate + failures->device_rate > 0)) {
    notes.emplace_back("checkpoints is not set, so a training job that fails starts again from its beginning");
  }
  return notes;
}

}  // namespace farm
