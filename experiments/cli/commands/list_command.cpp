#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "engine/model/run_output.hpp"
#include "engine/run/meters.hpp"
#include "engine/workload/presets.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/spec/keys/sections.hpp"
#include "experiments/spec/study/study.hpp"
#include "experiments/text/quantities.hpp"
#include "policies/api/registry.hpp"
#include "policies/option_text.hpp"

namespace farm::experiments {
namespace {

using Listing = std::vector<std::vector<std::string>>;

Listing policy_listing(const policies::Registry& registry) {
  Listing rows;
  for (std::size_t kind = 0; kind < policies::part_kind_names.size(); ++kind) {
    for (const policies::Part& part : registry.parts()) {
      if (static_cast<std::size_t>(part.kind()) != kind) continue;
      std::vector<std::string> options;
      for (const policies::Option& option : part.options) {
        options.push_back(fmt::format("{}: {}", option.name, policies::option_text(option.preset, duration_text)));
      }
      const std::string ending = options.empty() ? "" : fmt::format(" {{{}}}", fmt::join(options, ", "));
      rows.push_back({std::string(part.name), std::string(policies::part_kind_names.at(kind)),
                      std::string(part.summary) + ending});
    }
  }
  return rows;
}

Listing preset_listing(const policies::Registry& /*registry*/) {
  Listing rows;
  for (const Preset& preset : presets()) {
    rows.push_back({preset.name, fmt::format("{} [assumed: {}]", preset.description, preset.assumptions)});
  }
  return rows;
}

Listing metric_listing(const policies::Registry& /*registry*/) {
  constexpr std::array<const char*, 3> directions{"", "lower is better", "higher is better"};
  Listing rows;
  for (const Quantity* metric : known_metrics()) {
    rows.push_back({std::string(metric->name), std::string(metric->units),
                    directions.at(static_cast<std::size_t>(metric->better)), std::string(metric->description)});
  }
  return rows;
}

std::string describe_key(const Key& key) {
  const Type& type = key.type;
  if (type.form == Form::record && type.short_form.empty()) return key.meaning;
  const std::string& unit = type.scalar_type().unit;
  std::string details = type.description() + (unit.empty() ? "" : "; " + unit);
  if (!key.preset.empty()) details += "; default " + key.preset;
  if (!key.otherwise.empty()) details += (key.otherwise.starts_with("required") ? "; " : "; default ") + key.otherwise;
  return fmt::format("{} [{}]", key.meaning, details);
}

Listing key_listing(const policies::Registry& registry) {
  Listing rows;
  const Type root = spec_type(registry);
  for (const DeclaredKey& declared : declared_keys(root))
    rows.push_back({declared.dotted, describe_key(*declared.key)});
  for (const Key& key : sweep_keys()) rows.push_back({key.name, describe_key(key)});
  return rows;
}

void print_listing(const Listing& rows, std::string_view indent) {
  std::vector<std::size_t> widths(rows.empty() ? 0 : rows.front().size() - 1);
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t column = 0; column < widths.size(); ++column)
      line += fmt::format("{:{}}  ", row[column], widths[column]);
    fmt::print("{}{}\n", line, row.back());
  }
}

int list_topics(const Arguments& arguments, const policies::Registry& registry) {
  const std::vector<std::string> topics{"policies", "presets", "metrics", "keys"};
  const std::array listings{policy_listing, preset_listing, metric_listing, key_listing};
  const std::string wanted = arguments.choice("TOPIC", topics);
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    if (!arguments.has("TOPIC")) {
      fmt::print("{}{}:\n", topic == 0 ? "" : "\n", topics[topic]);
      print_listing(listings.at(topic)(registry), "  ");
    } else if (topics[topic] == wanted) {
      print_listing(listings.at(topic)(registry), "");
    }
  }
  return 0;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "Show the policies, presets, metrics or spec keys, a line each",
          .operands = {{.name = "TOPIC", .required = false}},
          .run = list_topics,
          .details = "TOPIC is policies, presets, metrics or keys. Without one, all four are shown."};
}

}  // namespace farm::experiments
