#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/effects/power/power_settings.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/common/trace_keys.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"
#include "experiments/traces/formats/read_measurements.hpp"

namespace farm::experiments {
namespace power_keys {

/// In the order of `Draw` and of `CapSplit`.
std::vector<std::string> draw_words() { return {"proportional", "full"}; }
std::vector<std::string> split_words() { return {"equal-watts", "equal-speed"}; }

std::string preset(double number) { return amount_text(Form::number, number); }
Type unit_share_type() { return number_type("share", {.most = 1}); }
Type spread_type() { return number_type("share", {.most = 0.3}); }
Type watts_type() { return number_type("W", {.most = 1e13, .excludes_least = true}); }

std::vector<Key> profile_keys(bool is_usual) {
  const JobProfile usual;
  std::vector<Key> keys{
      {"gpu_intensity", unit_share_type(), "How hard jobs work their GPUs, from 0 (idle watts) to 1 (maximum watts)",
       preset(usual.gpu_intensity)},
      {"cpu_intensity", unit_share_type(), "How hard jobs work their CPUs, from 0 (idle watts) to 1 (maximum watts)",
       preset(usual.cpu_intensity)},
      {"sensitivity", unit_share_type(),
       "How much of a GPU's slowness jobs feel: 1 if compute-bound, 0.2 if memory-bound", preset(usual.sensitivity)},
  };
  if (is_usual) return keys;
  for (Key& key : keys) key = {key.name, key.type, key.meaning, "", "power." + key.name};
  keys.push_back({"share", number_type("", {.most = 1e12}),
                  "Jobs without a class are given one at random, with these weights", "0"});
  return keys;
}

Type variation_type(double spread, std::vector<Key> keys = {}) {
  keys.insert(keys.begin(),
              {"spread", spread_type(),
               "The standard deviation of the factors, which are normal and cut at three deviations", preset(spread)});
  for (Key& key : measurement_file_keys()) keys.push_back(std::move(key));
  keys.push_back(
      {"in_order", flag_type(), "The file's devices are the cluster's, in order, and are not resampled", "false"});
  return record_type(keys, "spread");
}

Type variations_type() {
  const PowerSettings usual;
  return record_type({
      {"gpu", variation_type(usual.gpu_power.spread), "Each GPU's factor on its watts", "{}"},
      {"cpu", variation_type(usual.cpu_power.spread), "Each CPU package's factor on its watts", "{}"},
      {"speed",
       variation_type(
           0.025, {{"stragglers", unit_share_type(), "The share of GPUs that take 1.1 to 2.2 times as long", "0.01"}}),
       "Each GPU's factor on run time; {} gives the defaults", "", "none"},
  });
}

Type cpu_package_type() {
  const CpuPackage usual;
  return record_type({
      {"cpus", integer_type("cores", {.least = 1, .most = 1e6}), "How many of a node's cpus one package holds",
       std::to_string(usual.cpus / one_cpu)},
      {"idle_watts", number_type("W", {.most = 1e6}), "What one idle package draws", preset(usual.idle_watts)},
      {"max_watts", number_type("W", {.most = 1e6}), "The most that one package draws", preset(usual.max_watts)},
  });
}

Type cap_type() {
  return record_type(
      {{"watts", watts_type(), "The most that each GPU may draw"},
       {"share", number_type("share", {.most = 2, .excludes_least = true}),
        "In place of watts: the cap as a share of the model's maximum"},
       {"split", word_type(split_words()),
        "Give all GPUs the same cap, or split the same total so that all run equally fast", split_words().front()}},
      "watts");
}

Type section_type() {
  std::vector<Key> keys = profile_keys(true);
  keys.insert(keys.end(),
              {
                  {"classes", names_type(record_type(profile_keys(false))),
                   "Intensities and sensitivity for jobs of these classes"},
                  {"draw", word_type(draw_words()),
                   "Chips draw in proportion to their load, or their maximum once in use", draw_words().front()},
                  {"cpu", cpu_package_type(), "The CPU packages; a node that does not count its cpus has two", "{}"},
                  {"variation", variations_type(), "How chips of one model differ", "{}"},
                  {"prediction_error", spread_type(),
                   "The standard deviation of the error in the factors that policies see", "0"},
                  {"cap", cap_type(), "Limits what each GPU draws, which slows jobs", "", "none"},
                  {"budget", watts_type(),
                   "A limit for the whole cluster, idle power included. A job waits if starting it could take the "
                   "predicted power past this",
                   "", "none"},
                  {"price", number_type("money a kWh", {.most = 1e12}), "What energy costs, in any currency"},
                  {"bound", flag_type(), "Also report energy_bound", "false"},
              });
  Type type = record_type(keys);
  type.example = "{} for the defaults, or {cap: 250}";
  return type;
}

JobProfile read_profile(const Value& map, JobProfile profile) {
  if (const Value& value = map["gpu_intensity"]) profile.gpu_intensity = value.number();
  if (const Value& value = map["cpu_intensity"]) profile.cpu_intensity = value.number();
  if (const Value& value = map["sensitivity"]) profile.sensitivity = value.number();
  if (const Value& value = map["share"]) profile.share = value.number();
  return profile;
}

std::vector<JobProfile> read_profiles(const Value& map) {
  constexpr std::size_t most_classes = 255;
  const Value& classes = map["classes"];
  if (classes.entries().size() > most_classes) {
    classes.refuse(fmt::format("{} is over the limit of {} classes", classes.key(), most_classes),
                   "merge similar ones");
  }
  std::vector<JobProfile> profiles{read_profile(map, {})};
  for (const Entry& entry : classes.entries()) {
    profiles.push_back(read_profile(entry.value, profiles.front()));
    profiles.back().name = entry.name;
  }
  return profiles;
}

/// Power factors are scaled to a mean of 1, and times, which have a long tail, to a median of 1.
Variation read_variation(const Value& map, Inputs& inputs, std::int64_t chips) {
  const bool is_time = static_cast<bool>(map["stragglers"]);
  Variation variation{.spread = map["spread"].number(),
                      .stragglers = is_time ? map["stragglers"].number() : 0,
                      .in_order = map["in_order"].is_on()};
  const auto measured = load_measurement_file(map, inputs);
  if (!measured) {
    if (variation.in_order) map.need("file");
    return variation;
  }
  if (variation.in_order && std::ssize(*measured) != chips) {
    const Value& flag = map["in_order"];
    flag.refuse(
        fmt::format("{} is set, but the file has {} devices and the cluster {}", flag.key(), measured->size(), chips),
        "measure each once, or leave in_order out to resample them");
  }
  std::vector<double> factors = *measured;
  const double unit = is_time
                          ? median_of(factors)
                          : std::accumulate(factors.begin(), factors.end(), 0.0) / static_cast<double>(factors.size());
  for (double& factor : factors) factor /= unit;
  variation.measured = std::make_shared<const std::vector<double>>(std::move(factors));
  return variation;
}

CpuPackage read_cpu_package(const Value& map) {
  const CpuPackage package{map["cpus"].integer() * one_cpu, map["idle_watts"].number(), map["max_watts"].number()};
  if (package.idle_watts > package.max_watts) {
    map.refuse(fmt::format("power.cpu draws {} W idle, but at most {} W", package.idle_watts, package.max_watts),
               "set max_watts to at least idle_watts");
  }
  return package;
}

PowerCap read_cap(const Value& map) {
  PowerCap cap{.split = word_as<CapSplit>(map["split"], split_words())};
  if (map["share"]) cap.share = map["share"].number();
  if (map["watts"] || !cap.share) cap.watts = map.need("watts").number();
  return cap;
}

const DeviceModel& model_with_watts(const Value& map, const NodeType& type, const DeviceModels& models) {
  const DeviceModel* model = models.find(type.model);
  if (model != nullptr && model->max_watts > 0) return *model;
  if (type.model.empty()) {
    map.refuse_name("power needs each node's model, and some nodes have none",
                    "give every node group one, such as A100");
  }
  map.refuse_name(fmt::format("power needs the watts of model {}, which are not known", in_quotes(type.model)),
                  "give it idle_watts and max_watts under hardware.models; " + suggest(type.model, models.names()));
}

struct ChipCounts {
  std::int64_t gpus = 0;
  std::int64_t packages = 0;
};

/// Refuses nodes of unknown watts, and limits that leave no power for jobs.
ChipCounts check_chips(const Value& map, const PowerSettings& power, const ScenarioSettings& settings) {
  ChipCounts counts;
  double idle_watts = 0;
  for (const NodeGroup& group : settings.nodes) {
    const std::int64_t gpus = std::int64_t{group.count} * group.type.gpus;
    counts.gpus += gpus;
    counts.packages += group.count * power.cpu.count_for(power.cpu.cpus_of(group.type));
    if (gpus == 0) continue;
    const DeviceModel& model = model_with_watts(map, group.type, settings.hardware.models);
    idle_watts += static_cast<double>(gpus) * model.idle_watts;
    if (power.cap && power.cap->watts_for(model.max_watts) <= model.idle_watts) {
      map["cap"].refuse(fmt::format("power.cap is {:g} W, but an idle {} draws {:g} W",
                                    power.cap->watts_for(model.max_watts), model.name, model.idle_watts),
                        "raise it; for a share of the maximum, write cap: {share: 0.7}");
    }
  }
  if (counts.packages > most_gpus) {
    map.refuse_name(fmt::format("the cluster is over the limit of {} CPU packages", most_gpus), "raise power.cpu.cpus");
  }
  idle_watts += static_cast<double>(counts.packages) * power.cpu.idle_watts;
  if (power.budget && *power.budget <= idle_watts) {
    map["budget"].refuse(
        fmt::format("power.budget is {:g} W, but the idle cluster draws {:g} W", *power.budget, idle_watts),
        "raise it; it is in watts, and includes idle power");
  }
  return counts;
}

void bind(const Value& spec, Inputs& inputs, ScenarioSettings& settings) {
  const Value& map = spec["power"];
  if (!map) return;
  PowerSettings power{.draw = word_as<Draw>(map["draw"], draw_words()),
                      .cpu = read_cpu_package(map["cpu"]),
                      .profiles = read_profiles(map),
                      .prediction_error = map["prediction_error"].number(),
                      .finds_bound = map["bound"].is_on()};
  if (const Value& value = map["cap"]) power.cap = read_cap(value);
  if (const Value& value = map["budget"]) power.budget = value.number();
  if (const Value& value = map["price"]) power.price = value.number();
  if (power.finds_bound && (power.cap || power.draw == Draw::full)) {
    map["bound"].refuse("power.bound holds only for proportional draw without a cap", "leave one of them out");
  }
  const ChipCounts counts = check_chips(map, power, settings);
  const Value& variation = map["variation"];
  power.gpu_power = read_variation(variation["gpu"], inputs, counts.gpus);
  power.cpu_power = read_variation(variation["cpu"], inputs, counts.packages);
  if (const Value& speed = variation["speed"]) power.gpu_time = read_variation(speed, inputs, counts.gpus);
  settings.power = std::make_shared<const PowerSettings>(std::move(power));
}

}  // namespace power_keys

Section power_section() {
  return {.keys = {{"power", power_keys::section_type(),
                    "Measure power and energy, and let chips of one model differ. {} gives the defaults", "", "off"}},
          .bind = power_keys::bind};
}

}  // namespace farm::experiments
