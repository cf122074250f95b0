#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/effects/elastic/speed_table.hpp"
#include "engine/model/errors.hpp"
#include "experiments/spec/keys/cluster_keys.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/elastic_keys.hpp"
#include "experiments/spec/keys/source_keys.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

/// In the order of `SpreadSlowdown`.
constexpr std::array spread_steps{"nodes", "racks", "groups"};
/// In place of the model that run times were measured on: they are the same on all.
constexpr std::string_view any_model = "any";

Type slowdown_type() { return number_type("", {.least = 1, .most = 1000}); }

Type device_model_type() {
  const Type speed = number_type("", {.least = 1e-3, .most = 1e3});
  const Type watts = number_type("W", {.most = 1e6});
  return record_type({
      {"like", text_type(), "The built-in model whose figures it starts from", "", "its own, if it is built in"},
      {"accelerator", word_type(accelerator_words()), "The kind of device", "", "gpu"},
      {"memory", memory_type({.most = 0x1p36, .excludes_least = true}), "Memory of one device"},
      {"idle_watts", watts, "What one idle device draws"},
      {"max_watts", watts, "The most that one device draws"},
      {"speed", speed, "Its speed, where a V100 has 1"},
      {"class_speeds", names_type(speed), "Its speed for jobs of these classes"},
      {"mig_slices", integer_type("", {.most = mig_compute_slices}), "Its MIG compute slices: 4 or 7, or 0 without MIG",
       "", "as its memory suggests"},
  });
}

Type sharing_type() {
  return record_type({{"slowdown", slowdown_type(), "How many times as long a job runs beside one other", "1.47"},
                      {"classes", names_type(slowdown_type()), "The slowdown for jobs of these classes"}},
                     "slowdown");
}

std::vector<Key> spread_keys(bool with_presets) {
  std::vector<Key> keys;
  keys.reserve(spread_steps.size());
  for (std::size_t step = 0; step < spread_steps.size(); ++step) {
    keys.push_back({fmt::format("across_{}", spread_steps[step]), slowdown_type(),
                    fmt::format("How many times as long a job runs if it needlessly spans {}", spread_steps[step]),
                    with_presets ? amount_text(Form::number, TopologySettings{}.slowdown.usual[step]) : ""});
  }
  return keys;
}

Type topology_type() {
  const auto sizes = [](const char* unit) { return list_type(integer_type(unit, {.least = 1, .most = most_nodes})); };
  std::vector<Key> keys{
      {"nodes_per_rack", sizes("nodes"), "The number of nodes in each rack, in node order; the last repeats", "",
       "one rack"},
      {"racks_per_group", sizes("racks"), "The number of racks in each switch group; the last repeats", "",
       "one group"},
  };
  for (Key& key : spread_keys(true)) keys.push_back(std::move(key));
  keys.push_back({"classes", names_type(record_type(spread_keys(false))), "The slowdowns for jobs of these classes"});
  return record_type(keys);
}

/// One value for all jobs, or one for each of some sources.
Type by_source_type(Type item) {
  Type type = names_type(std::move(item));
  type.allows_lone_item = true;
  type.known_names = source_names;
  return type;
}

/// The value for each place in the mix, or one for a trace. Absent for a source that a map leaves out.
std::vector<Value> values_by_source(const Value& spec, const Value& given, const WorkloadSettings& workload) {
  if (given.is_text()) return std::vector(std::max<std::size_t>(workload.mix.size(), 1), given);
  if (given && workload.mix.empty())
    given.refuse(given.key() + " names sources, but there is no mix", "give one value");
  const std::vector<std::string> known = source_names(spec);
  for (const Entry& entry : given.entries()) {
    if (std::ranges::count(known, entry.name) > 0) continue;
    entry.value.refuse_name(fmt::format("unknown source {} in {}", in_quotes(entry.name), given.key()),
                            suggest(entry.name, known));
  }
  std::vector<Value> values;
  for (const MixEntry& entry : workload.mix) {
    if (given) values.push_back(given[entry.name]);
  }
  return values;
}

const DeviceModel& named_model(const Value& name, const DeviceModels& models) {
  if (const DeviceModel* model = models.find(name.text())) return *model;
  name.refuse(fmt::format("unknown model {} in {}", name.shown(), name.key()), suggest(name.text(), models.names()));
}

DeviceModel read_device_model(const Entry& entry, const DeviceModels& built_in) {
  const Value& map = entry.value;
  const DeviceModel* base = map["like"] ? &named_model(map["like"], built_in) : built_in.find(entry.name);
  DeviceModel model = base != nullptr ? *base : DeviceModel{};
  model.name = entry.name;
  if (const Value& value = map["accelerator"]) model.accelerator = word_as<Accelerator>(value, accelerator_words());
  if (const Value& value = map["memory"]) model.memory = value.memory();
  if (const Value& value = map["idle_watts"]) model.idle_watts = value.number();
  if (const Value& value = map["max_watts"]) model.max_watts = value.number();
  if (const Value& value = map["speed"]) model.speed = value.number();
  for (const Entry& own : map["class_speeds"].entries()) model.class_speeds[own.name] = own.value.number();
  if (const Value& value = map["mig_slices"]) {
    const int slices = model.mig_slices.emplace(static_cast<int>(value.integer()));
    if (slices != 0 && slices != 4 && slices != mig_compute_slices) {
      value.refuse(fmt::format("{} is {}", value.key(), slices), "write 4 or 7, or 0 for a model without MIG");
    }
  }
  if (model.idle_watts > model.max_watts) {
    map.refuse(fmt::format("{} draws {} W idle, but at most {} W", map.key(), model.idle_watts, model.max_watts),
               "set max_watts to at least idle_watts");
  }
  return model;
}

/// The figure of a node type's model that the setting at `key` needs.
template <class Figure>
Figure needed_figure(const NodeType& type, const DeviceModels& models, Figure DeviceModel::*figure, const char* name,
                     const char* key) {
  const DeviceModel* model = models.find(type.model);
  if (model != nullptr && model->*figure > 0) return model->*figure;
  if (type.model.empty()) {
    throw InputError(fmt::format("{} needs each node's model, and some nodes have none", key),
                     {.key = key, .advice = "give every node group a model"});
  }
  throw InputError(fmt::format("{} needs the {} of model {}, which is not known", key, name, in_quotes(type.model)),
                   {.key = key,
                    .advice = fmt::format("give it a {} or a like under hardware.models; {}", name,
                                          suggest(type.model, models.names()))});
}

bool has_devices(const NodeGroup& group) { return group.count > 0 && group.type.gpus > 0; }

void bind_speeds(const Value& spec, ScenarioSettings& settings) {
  HardwareSettings& hardware = settings.hardware;
  const char* key = "workload.measured_on";
  const Value& given = spec["workload"]["measured_on"];
  if (given.text() == any_model) return;
  for (const Value& name : values_by_source(spec, given, settings.workload)) {
    hardware.measured_on.push_back(name.text() == any_model ? "" : name.text());
    if (hardware.measured_on.back().empty()) continue;
    const auto is_in_table = [&](const std::string& model) {
      return hardware.speeds && hardware.speeds->table.names_model(model);
    };
    if (is_in_table(name.text())) continue;
    const Accelerator sort = named_model(name, hardware.models).accelerator;
    needed_figure({.model = name.text()}, hardware.models, &DeviceModel::speed, "speed", key);
    for (const NodeGroup& group : settings.nodes) {
      if (!has_devices(group) || group.type.accelerator != sort || is_in_table(group.type.model)) continue;
      needed_figure(group.type, hardware.models, &DeviceModel::speed, "speed", key);
    }
  }
}

/// Ties go to the earliest node, so where models differ in speed or watts the group that is written first would count
/// for more.
bool ties_favour_a_model(const Value& spec, const ScenarioSettings& settings) {
  const auto differ = [&](Accelerator sort) { return devices_by_model(settings.nodes, sort).size() > 1; };
  return (!settings.hardware.measured_on.empty() || settings.hardware.speeds || spec["power"]) &&
         (differ(Accelerator::gpu) || differ(Accelerator::npu));
}

SpreadSlowdown read_spread(const Value& map, SpreadSlowdown slowdown) {
  for (std::size_t step = 0; step < spread_steps.size(); ++step) {
    if (const Value& value = map[fmt::format("across_{}", spread_steps[step])]) slowdown[step] = value.number();
  }
  return slowdown;
}

TopologySettings read_topology(const Value& map) {
  const auto sizes = [](const Value& list) {
    std::vector<int> all;
    for (const Entry& size : list.entries()) all.push_back(static_cast<int>(size.value.integer()));
    return all;
  };
  TopologySettings topology{sizes(map["nodes_per_rack"]), sizes(map["racks_per_group"])};
  if (topology.nodes_per_rack.empty() && !topology.racks_per_group.empty()) map.need("nodes_per_rack");
  topology.slowdown.usual = read_spread(map, topology.slowdown.usual);
  for (const Entry& own : map["classes"].entries()) {
    topology.slowdown.classes[own.name] = read_spread(own.value, topology.slowdown.usual);
  }
  return topology;
}

void bind_hardware(const Value& spec, Inputs& inputs, ScenarioSettings& settings) {
  HardwareSettings& hardware = settings.hardware;
  const Value& map = spec["hardware"];
  const DeviceModels built_in;
  for (const Entry& entry : map["models"].entries()) hardware.models.add(read_device_model(entry, built_in));
  for (NodeGroup& group : settings.nodes) {
    if (!map["memory_from_model"].is_on() || !has_devices(group) || group.type.gpu_memory != unlimited) continue;
    group.type.gpu_memory =
        needed_figure(group.type, hardware.models, &DeviceModel::memory, "memory", "hardware.memory_from_model");
  }
  hardware.speeds = read_speed_settings(map["speeds"], inputs);
  bind_speeds(spec, settings);
  if (!spec["cluster"]["shuffle"]) settings.shuffle_nodes = ties_favour_a_model(spec, settings);
  if (const Value& sharing = map["sharing"]) {
    ByClass<double> slowdown{sharing["slowdown"].number()};
    for (const Entry& own : sharing["classes"].entries()) slowdown.classes[own.name] = own.value.number();
    hardware.sharing_slowdown = std::move(slowdown);
  }
  if (const Value& topology = spec["cluster"]["topology"]) hardware.topology = read_topology(topology);
  for (const Value& target : values_by_source(spec, spec["workload"]["wait_target"], settings.workload)) {
    hardware.wait_targets.push_back(target ? std::optional(target.duration()) : std::nullopt);
  }
}

}  // namespace

Section hardware_section() {
  const Type hardware = record_type({
      {"models", names_type(device_model_type()), "Device models to add to the catalogue, or figures to change in it"},
      {"memory_from_model", flag_type(), "Nodes without gpu_memory take their model's", "false"},
      {"sharing", sharing_type(),
       "Jobs that share a device slow each other. Beside k others, a job takes 1 + k × (slowdown − 1) times as long",
       "", "off"},
  });
  return {
      .keys = {{"hardware", hardware, "How GPUs differ in speed and memory, and what sharing or resizing costs", "{}"},
               {"cluster.topology", topology_type(),
                "Racks and switch groups. A job that spans more of them than it must runs slower"},
               {"workload.measured_on", by_source_type(text_type()),
                "The GPU model that run times were measured on, for all jobs or by source. Jobs then run faster on "
                "faster models; any makes all models equally fast",
                "", "any; required where models differ"},
               {"workload.wait_target", by_source_type(duration_type()),
                "The longest that inference jobs should wait, for all or by source. It turns on wait_target_met; "
                "policies do not see it"}},
      .bind = bind_hardware,
      .review = require_measured_on};
}

}  // namespace farm::experiments
