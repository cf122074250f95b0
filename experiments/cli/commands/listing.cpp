#include "experiments/cli/commands/listing.hpp"

#include <array>
#include <span>
#include <string>
#include <vector>

#include "engine/run/metric_groups.hpp"
#include "engine/workload/presets.hpp"
#include "experiments/spec/keys/policy_keys.hpp"
#include "experiments/spec/keys/sections.hpp"
#include "experiments/spec/study/study.hpp"
#include "experiments/text/strings.hpp"
#include "policies/part_groups.hpp"

namespace farm::experiments {
namespace {

/// Gives the new group's entries, to be filled.
Listing& add_group(Listing& listing, std::string_view title, std::string_view about) {
  listing.push_back({{"title", title}, {"about", about}, {"entries", Listing::array()}});
  return listing.back()["entries"];
}

Listing key_entry(const std::string& name, const Key& key) {
  const std::string& unit = key.type.scalar_type().unit;
  return {{"name", name},
          {"meaning", key.meaning},
          {"type", key.type.description() + (unit.empty() ? "" : " (" + unit + ")")},
          {"default", key.preset.empty() ? key.otherwise : key.preset}};
}

/// `policy` is the type of the spec's key of that name, which has a field for the options of each part.
Listing part_entry(const policies::Part& part, const Type& policy, const policies::Registry& registry) {
  std::string_view details = part.summary;
  const std::string_view first_line = take_until(details, '\n');
  std::vector<std::string> parts;
  if (std::holds_alternative<policies::Recipe>(part.make)) {
    parts = registry.resolve({.parts = {{std::string(part.name)}}}).part_names;
    std::erase(parts, part.name);
  }
  Listing options = Listing::array();
  if (const Key* record = policy.field(part.name)) {
    for (const Key& option : record->type.fields) options.push_back(key_entry(option.name, option));
  }
  return {{"name", part.name},
          {"meaning", first_line},
          {"kind", policies::part_kind_names.at(static_cast<std::size_t>(part.kind()))},
          {"details", details},
          {"parts", parts},
          {"needs", part.needs},
          {"options", options}};
}

}  // namespace

Listing policy_listing(const policies::Registry& registry) {
  std::vector<policies::PartGroup> groups = policies::built_in_groups();
  const std::span<const policies::Part> added = registry.parts().subspan(policies::built_in_parts().size());
  if (!added.empty()) groups.push_back({"Plug-ins", "Loaded with --plugin.", {added.begin(), added.end()}});
  const Type policy = policy_key(registry).type;
  Listing listing;
  for (const policies::PartGroup& group : groups) {
    Listing& entries = add_group(listing, group.title, group.about);
    for (const policies::Part& part : group.parts) entries.push_back(part_entry(part, policy, registry));
  }
  return listing;
}

Listing preset_listing(const policies::Registry& /*registry*/) {
  Listing listing;
  Listing& entries = add_group(listing, "Presets", "Sources of jobs for workload.mix, each fitted to a public trace.");
  for (const Preset& preset : presets()) {
    entries.push_back({{"name", preset.name}, {"meaning", preset.description}, {"assumptions", preset.assumptions}});
  }
  return listing;
}

Listing metric_listing(const policies::Registry& /*registry*/) {
  constexpr std::array<std::string_view, 3> directions{"", "lower", "higher"};
  Listing listing;
  for (const MetricGroup& group : metric_groups()) {
    Listing& entries = add_group(listing, group.title, group.about);
    for (const Quantity* metric : group.metrics) {
      entries.push_back({{"name", metric->name},
                         {"meaning", metric->description},
                         {"unit", metric->units},
                         {"better", directions.at(static_cast<std::size_t>(metric->better))}});
    }
  }
  return listing;
}

Listing key_listing(const policies::Registry& registry) {
  Type root = spec_type(registry);
  for (Key& key : sweep_keys()) root.fields.push_back(std::move(key));
  Listing listing;
  for (const DeclaredKey& declared : declared_keys(root)) {
    if (declared.dotted == declared.key->name) add_group(listing, declared.dotted, "");
    listing.back()["entries"].push_back(key_entry(declared.dotted, *declared.key));
  }
  return listing;
}

}  // namespace farm::experiments
