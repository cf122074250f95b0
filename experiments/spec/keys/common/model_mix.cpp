#include "experiments/spec/keys/common/model_mix.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/effects/grid/settings.hpp"
#include "engine/model/model_names.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/keys/common/section.hpp"

namespace farm::experiments {
namespace {

std::vector<std::string> several_models_of_a_job(const Scenario& scenario) {
  for (const Shape& shape : scenario.workload().shapes()) {
    std::set<std::string> models;
    for (const Layout& layout : shape.layouts) {
      for (const TypeId type : (layout.whole.count > 0 ? layout.whole : layout.rest).types) {
        models.insert(model_key(scenario.cluster().types()[type].model));
      }
    }
    models.erase("");
    if (shape.gpus() > 0 && models.size() > 1) return {models.begin(), models.end()};
  }
  return {};
}

/// Whether the second has the models of the first and no others, and no fewer devices of any.
bool only_grows(const DevicesByModel& from, const DevicesByModel& to) {
  return std::ranges::equal(from, to, [](const auto& one, const auto& other) {
    return one.first == other.first && one.second <= other.second;
  });
}

std::string listed_devices(const DevicesByModel& devices) {
  std::vector<std::string> items;
  for (const auto& [model, count] : devices) items.push_back(fmt::format("{} {}", count, model));
  return fmt::to_string(fmt::join(items, " + "));
}

[[noreturn]] void refuse_unrated(const BuiltScenario& scenario, const std::string& found, const std::string& model) {
  const bool is_known = DeviceModels().find(model) != nullptr;
  scenario.spec["workload"].refuse_name(
      found + ", but workload.measured_on is missing",
      fmt::format("name the model that the run times were measured on, as in measured_on: {}, or write measured_on: "
                  "any to make all models equally fast",
                  is_known ? model : "A100"));
}

}  // namespace

DevicesByModel devices_by_model(std::span<const NodeGroup> groups, Accelerator sort) {
  DevicesByModel devices;
  for (const NodeGroup& group : groups) {
    const std::int64_t count = std::int64_t{group.count} * group.type.gpus;
    if (count > 0 && group.type.accelerator == sort && !group.type.model.empty()) {
      devices[model_key(group.type.model)] += count;
    }
  }
  return devices;
}

UnratedModels unrated_models(const Scenario& scenario, bool has_measured_on) {
  const ScenarioSettings& settings = scenario.settings();
  const Mode mode = settings.workload.mode;
  const auto is_rated = [](const grid::HostGroup& group) { return !group.rates.empty(); };
  if (has_measured_on || settings.profiles || mode == Mode::fill ||
      (settings.grid && std::ranges::any_of(settings.grid->groups, is_rated))) {
    return {};
  }
  UnratedModels models;
  for (const Accelerator sort : {Accelerator::gpu, Accelerator::npu}) {
    if (auto devices = devices_by_model(settings.nodes, sort); !devices.empty())
      models.present[sort] = std::move(devices);
  }
  if (mode == Mode::sample || !settings.workload.trace) models.met_by_one_job = several_models_of_a_job(scenario);
  return models;
}

void require_measured_on(std::span<const BuiltScenario> scenarios, std::vector<std::string>& /*notes*/) {
  // By log, since each may come with its own nodes.
  std::map<std::pair<std::string, Accelerator>, std::map<DevicesByModel, const BuiltScenario*>> clusters;
  for (const BuiltScenario& scenario : scenarios) {
    if (const auto& met = scenario.unrated.met_by_one_job; !met.empty()) {
      refuse_unrated(scenario, fmt::format("drawn jobs can run on {}", fmt::join(met, " or ")), met.front());
    }
    const Value& trace = scenario.spec["workload"]["trace"];
    for (const auto& [sort, devices] : scenario.unrated.present) {
      clusters[{trace ? flow_text(trace) : "", sort}].emplace(devices, &scenario);
    }
  }
  for (const auto& [key, sorted] : clusters) {
    const auto before = std::ranges::adjacent_find(
        sorted, [](const auto& one, const auto& other) { return !only_grows(one.first, other.first); });
    if (before == sorted.end()) continue;
    refuse_unrated(*before->second,
                   fmt::format("the cluster has {} in one scenario and {} in another", listed_devices(before->first),
                               listed_devices(std::next(before)->first)),
                   before->first.begin()->first);
  }
}

}  // namespace farm::experiments
