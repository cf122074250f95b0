#include "experiments/spec/keys/elastic_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/common/trace_keys.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

Type gpu_count_type() { return integer_type("GPUs", {.least = 1, .most = most_gpus}); }

Type speeds_type() {
  const Type row = record_type({
      {"class", text_type(), "The jobs that the row is for", "", "all that have no rows of their own"},
      {"model", text_type(), "The GPU model", "", "all that have no rows of their own"},
      {"gpus", gpu_count_type(), "The number of GPUs", "1"},
      {"speed", number_type("", {.most = 1e15}),
       "The speed in any unit, such as steps a second; 0 if such jobs cannot run there"},
  });
  std::vector<Key> keys = speed_file_keys();
  keys.push_back({"table", list_type(row), "Measured speeds, beside the file's or in their place"});
  keys.push_back(
      {"serial", number_type("share", {.most = 1}),
       "The share of a job's work that more GPUs do not speed up (Amdahl's law), for classes without measured speeds",
       "0"});
  keys.push_back({"across_nodes", number_type("", {.least = 1, .most = 1000}),
                  "How many times as long a job runs on several nodes as on one", "1"});
  Type type = record_type(keys, "file");
  type.expand = [](const Value& value) { return value.is_list() ? value.as_map({{"table", value}}) : value; };
  return type;
}

Type elastic_type() {
  Type type =
      record_type({{"factor", number_type("", {.least = 1}),
                    "How far a job may shrink or grow: with 4, a job of 8 GPUs may have from 2 to 32", "", "any"},
                   {"min_gpus", gpu_count_type(), "No job is shrunk below this", "1"},
                   {"max_gpus", gpu_count_type(), "No job is grown above this", "", "the whole cluster"}},
                  "factor");
  type.expand = [](const Value& value) {
    const auto is_any = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::any_of(words, [&](std::string_view word) { return same_but_for_case(value.text(), word); });
    };
    if (is_any({"false", "no", "off"})) return value.as_text("1");
    return is_any({"true", "yes", "on"}) ? value.as_map({}) : value;
  };
  return type;
}

void bind_elastic(const Value& spec, Inputs& /*inputs*/, ScenarioSettings& settings) {
  settings.hardware.resize_cost = spec["hardware"]["resize_cost"].duration();
  const Value& map = spec["workload"]["elastic"];
  if (!map) return;
  const Elasticity elastic{.factor = map["factor"] ? map["factor"].number() : most_gpus,
                           .min_gpus = static_cast<int>(map["min_gpus"].integer()),
                           .max_gpus = static_cast<int>(map["max_gpus"] ? map["max_gpus"].integer() : most_gpus)};
  if (elastic.min_gpus > elastic.max_gpus) {
    map.refuse(fmt::format("{} has min_gpus {} and max_gpus {}", map.key(), elastic.min_gpus, elastic.max_gpus),
               "swap them");
  }
  settings.workload.elastic = elastic;
}

}  // namespace

std::shared_ptr<const SpeedSettings> read_speed_settings(const Value& map, Inputs& inputs) {
  if (!map) return nullptr;
  SpeedSettings speeds{.serial = map["serial"].number(), .across_nodes = map["across_nodes"].number()};
  if (const auto table = load_speed_file(map, inputs)) speeds.table = *table;
  for (const Entry& entry : map["table"].entries()) {
    const Value& row = entry.value;
    const auto gpus = static_cast<int>(row["gpus"].integer());
    if (speeds.table.add(row["class"].text(), row["model"].text(), gpus, row.need("speed").number())) continue;
    row.refuse(row.key() + " has the class, model and gpus of an earlier row", "keep one of the two");
  }
  return std::make_shared<const SpeedSettings>(std::move(speeds));
}

Section elastic_section() {
  return {.keys = {{"hardware.speeds", speeds_type(), "How fast jobs run by class, model and number of GPUs", "",
                    "in proportion to GPUs"},
                   {"hardware.resize_cost", duration_type(),
                    "How long a job that is resized or moved holds its new GPUs before it works again",
                    amount_text(Form::duration, to_seconds(HardwareSettings{}.resize_cost))},
                   {"workload.elastic", elastic_type(),
                    "Let policies resize the jobs that have no min_gpus or max_gpus of their own: true, or a factor",
                    "", "false"}},
          .bind = bind_elastic};
}

}  // namespace farm::experiments
