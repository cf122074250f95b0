#include <stdexcept>
#include <utility>

#include "experiments/spec/keys/policy_keys.hpp"
#include "experiments/spec/keys/sections.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {

// Each is defined in the file <name>_keys.cpp.
Section run_section();
Section cluster_section();
Section source_section();
Section workload_section();
Section tenant_section();
Section partition_section();
Section hardware_section();
Section elastic_section();
Section profile_section();
Section mig_section();
Section failure_section();
Section grid_section();
Section power_section();
Section tune_section();

const std::vector<Section>& all_sections() {
  static const std::vector<Section> sections{
      run_section(),      cluster_section(), source_section(),  workload_section(),  tenant_section(),
      hardware_section(), elastic_section(), profile_section(), mig_section(),       failure_section(),
      grid_section(),     power_section(),   tune_section(),    partition_section(),
  };
  return sections;
}

namespace {

/// Adds the key at a dotted path below `type`.
void graft(Type& type, std::string_view path, Key key) {
  const std::string_view step = take_until(path, '.');
  if (step == "*" && type.item) {
    Type item = *type.item;
    graft(item, path, std::move(key));
    type.item = std::make_shared<const Type>(std::move(item));
    return;
  }
  const Key* field = type.field(step);
  if ((field == nullptr) != path.empty())
    throw std::logic_error("a spec key is declared twice, or under none: " + key.name);
  if (field == nullptr) {
    key.name = step;
    type.fields.push_back(std::move(key));
    check_preset(type.fields.back());
  } else {
    Key& parent = type.fields[field - type.fields.data()];
    graft(parent.type, path, std::move(key));
    check_preset(parent);
  }
}

}  // namespace

Type spec_type(const policies::Registry& registry) {
  Type root = record_type({});
  for (const Section& section : all_sections()) {
    for (const Key& key : section.keys) graft(root, key.name, key);
  }
  graft(root, "policy", policy_key(registry));
  return root;
}

}  // namespace farm::experiments
