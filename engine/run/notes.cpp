#include "engine/run/notes.hpp"

#include <fmt/format.h>

#include "engine/effects/elastic/speed_table.hpp"
#include "engine/effects/grid/settings.hpp"
#include "engine/effects/power/power_settings.hpp"
#include "engine/run/scenario.hpp"

namespace farm {
namespace {

template <class Value>
void note_unused_classes(const ByClass<Value>& setting, const char* key, const Names& classes,
                         std::vector<std::string>& notes) {
  for (const auto& entry : setting.classes) {
    if (!classes.find(entry.first)) notes.push_back(fmt::format("{}: no job has the class \"{}\"", key, entry.first));
  }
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
  for (NameId id = 1; hardware.speeds && !hardware.speeds->table.empty() && id < classes.size(); ++id) {
    if (hardware.speeds->table.of(classes[id]) != nullptr) continue;
    notes.push_back(fmt::format("hardware.speeds has no row for the class \"{}\", so the formula holds", classes[id]));
  }
  if (hardware.speeds && !hardware.speeds->table.empty() && classes.size() == 1 && !hardware.speeds->table.of("")) {
    notes.emplace_back("the rows of hardware.speeds have no effect: no job has a class");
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

std::vector<std::string> grid_notes(const Scenario& scenario) {
  const auto& settings = scenario.settings().grid;
  if (!settings) return {};
  std::vector<std::string> notes = settings->notes;
  for (const auto& [name, shares] : settings->operations) {
    if (scenario.workload().names().classes.find(name)) continue;
    notes.push_back(fmt::format("grid.operations.{} has no effect: no job is of that class", name));
  }
  return notes;
}

std::vector<std::string> power_notes(const Scenario& scenario) {
  std::vector<std::string> notes;
  const auto& settings = scenario.settings().power;
  if (!settings) return notes;
  for (const JobProfile& profile : settings->profiles) {
    if (profile.share > 0 || scenario.workload().names().classes.find(profile.name)) continue;
    notes.push_back(
        fmt::format("power.classes: no job has the class \"{}\"; give it a share to deal it jobs", profile.name));
  }
  return notes;
}

}  // namespace

std::vector<std::string> notes_on_effects(const Scenario& scenario) {
  std::vector<std::string> notes;
  for (const auto& some : {hardware_notes(scenario), grid_notes(scenario), power_notes(scenario)}) {
    notes.insert(notes.end(), some.begin(), some.end());
  }
  return notes;
}

}  // namespace farm
