#include "experiments/spec/load/load_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/keys/run_keys.hpp"
#include "experiments/spec/keys/sections.hpp"
#include "experiments/spec/load/expansion.hpp"
#include "experiments/spec/site/site_layer.hpp"

namespace farm::experiments {
namespace {

/// A dimension as `sweep` or `variants` would hold it.
Value as_written(const Dimension& dimension) {
  const Value blank;
  std::vector<Entry> entries;
  for (const SweptValue& level : dimension.levels) {
    std::vector<Entry> changes;
    changes.reserve(level.assignments.size());
    for (const Assignment& change : level.assignments) changes.push_back({change.key->dotted(), change.written});
    entries.push_back({level.label, dimension.key ? changes.front().value : blank.as_map(changes)});
  }
  return {dimension.has_labels ? Value::Kind::map : Value::Kind::list, "", std::move(entries), nullptr};
}

std::string resolved_text(const Study& study, const Exclusions& exclusions, const SiteLayer& site, const Plan& plan) {
  const Value blank;
  Value spec = blank.as_map({{"name", blank.as_text(plan.name)}});
  const Value own = site.without(study.base);
  const int replications = plan.cells.front().replications;
  if (std::ranges::all_of(plan.cells, [&](const Cell& cell) { return cell.replications == replications; })) {
    spec = spec.with("replications", blank.as_text(std::to_string(replications)));
  }
  for (const Entry& entry : own.entries()) spec = spec.with(entry.name, entry.value);
  if (const Value& most = spec["replications"]["max"]; most && !spec["replications"]["precision"]) {
    spec = spec.with("replications", most);
  }
  std::vector<Value> metrics;
  metrics.reserve(plan.metrics.size());
  for (const std::string& metric : plan.metrics) metrics.push_back(blank.as_text(metric));
  if (!metrics.empty()) spec = spec.with("metrics", blank.as_list(metrics));
  // The policy stays as written, since that is its label.
  const Value& policy = study.written_policy;
  spec = spec.with("policy", policy.is_text() || policy.is_map() ? policy : spec["policy"]["order"]);
  Value sweep;
  Value variants;
  for (const Dimension& dimension : study.dimensions) {
    if (dimension.key) {
      sweep = sweep.with(dimension.name(), as_written(dimension));
    } else {
      variants = as_written(dimension);
    }
  }
  if (sweep["policy"]) spec = spec.with("policy", {});
  return block_text(spec.with("sweep", sweep).with("variants", variants).with("exclude", exclusions.as_value(study)));
}

/// A key that is right but for its indentation gets its proper place as advice.
InputError with_proper_place(const UnknownKey& error, const Type& root) {
  InputError::Detail detail = error.detail();
  std::vector<std::string> places;
  for (const Key& key : sweep_keys()) {
    if (key.name == error.name()) places.push_back(key.name);
  }
  for (const DeclaredKey& declared : declared_keys(root)) {
    if (declared.dotted == error.name() || declared.key->name == error.name()) places.push_back(declared.dotted);
  }
  if (places.empty()) return error;
  if (error.name().find('.') != std::string::npos) {
    detail.advice = "dotted keys belong in sweep, variants and --set; here, indent each key under the one before";
  } else if (places.front() == error.name()) {
    detail.advice = fmt::format("\"{}\" belongs at the top level of the spec; check its indentation", error.name());
  } else if (!error.is_near_a_key() || error.detail().key == error.name()) {
    detail.advice = fmt::format("did you mean \"{}\"?", fmt::join(places, "\" or \""));
  }
  return InputError(error.what(), detail);
}

Plan plan_of(const Type& root, const std::filesystem::path& file, std::string text,
             const std::vector<std::string>& overrides, const policies::Registry& registry,
             const std::filesystem::path& folder, const Revision* revision = nullptr) {
  const Value document = read_yaml(text, {.file = file.string(), .line = 1, .column = 1});
  const SiteLayer site(root, document, overrides, folder, registry);
  const Study written = read_study(root, site.beneath(document));
  Study study = written;
  for (const std::string& assignment : overrides) apply_override(root, assignment, study);
  site.complete(study);
  check_dimensions(study);
  drop_idle_options(root, study, registry, !overrides.empty());
  if (revision != nullptr) {
    revision->revise(study);
    // A policy that it brings needs the site's options too. The base has had them, and may have dropped some since.
    const Value base = study.base;
    site.complete(study);
    study.base = base;
  }
  const Exclusions exclusions(root, revision != nullptr ? Value() : document["exclude"], written, study);
  std::string name = read_name(study.base, file);

  const auto inputs = revision != nullptr ? revision->inputs : std::make_shared<Inputs>(folder);
  const std::vector<ScenarioChoice> choices = combinations(root, study, exclusions, registry);
  if (choices.empty()) document["exclude"].refuse("exclude leaves no cell to run", "exclude fewer combinations");
  Plan plan = expand_study(root, study, choices, inputs);
  plan.name = std::move(name);
  plan.spec_text = std::move(text);
  plan.resolved_text = resolved_text(study, exclusions, site, plan);
  plan.inputs = inputs->files();
  return plan;
}

}  // namespace

Plan load_plan(const std::filesystem::path& spec, const std::vector<std::string>& overrides,
               const policies::Registry& registry, const std::optional<std::filesystem::path>& folder) {
  const Type root = spec_type(registry);
  try {
    return plan_of(root, spec, read_spec_text(spec), overrides, registry, folder.value_or(spec.parent_path()));
  } catch (const UnknownKey& error) {
    throw with_proper_place(error, root);
  }
}

Plan load_stored_plan(const std::string& text, const policies::Registry& registry,
                      const std::filesystem::path& folder) {
  return plan_of(spec_type(registry), "stored-spec", text, {}, registry, folder);
}

Plan load_revised_plan(const Type& root, const std::filesystem::path& spec, const std::string& text,
                       const std::vector<std::string>& overrides, const policies::Registry& registry,
                       const Revision& revision) {
  return plan_of(root, spec, text, overrides, registry, spec.parent_path(), &revision);
}

Plan load_site_plan(const std::filesystem::path& site, const std::vector<std::string>& overrides,
                    const policies::Registry& registry) {
  if (!std::filesystem::is_directory(site)) {
    throw InputError("there is no such folder", {.place = site.string(), .advice = "farm site export writes a site"});
  }
  const Value blank;
  const std::string text = block_text(blank.as_map({{"site", blank.as_text(site.string())}}));
  return plan_of(spec_type(registry), "site", text, overrides, registry, {});
}

}  // namespace farm::experiments
