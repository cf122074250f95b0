#include "experiments/spec/site/site_layer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "experiments/spec/document/yaml.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/fetch/catalogue.hpp"

namespace farm::experiments {
namespace {

/// Maps are merged key by key, and null removes a key. Any other value replaces the one beneath.
Value laid_over(const Type& type, const Value& beneath, const Value& over) {
  if (!beneath.is_map()) return over;
  if (over.is_text() && !type.short_form.empty()) return beneath.with(type.short_form, over);
  if (!over.is_map()) return over;
  Value merged = beneath.placed_at(over.origin());
  for (const Entry& entry : over.entries()) {
    const Key* field = type.field(entry.name);
    const Type* inner = field != nullptr ? &field->type : type.item.get();
    if (entry.value.kind() == Value::Kind::null && beneath[entry.name]) {
      merged = merged.with(entry.name, {});
    } else {
      merged =
          merged.with(entry.name, inner != nullptr ? laid_over(*inner, beneath[entry.name], entry.value) : entry.value);
    }
  }
  return merged;
}

/// What must be laid over `beneath` to give `whole`.
Value difference(const Value& whole, const Value& beneath) {
  if (!whole.is_map() || !beneath.is_map()) return whole;
  std::vector<Entry> entries;
  for (const Entry& entry : whole.entries()) {
    const Value& other = beneath[entry.name];
    if (entry.value != other) entries.push_back({entry.name, difference(entry.value, other)});
  }
  for (const Entry& entry : beneath.entries()) {
    if (!whole[entry.name]) entries.push_back({entry.name, {Value::Kind::null, "", {}, nullptr}});
  }
  return whole.as_map(std::move(entries));
}

Value named_site(const Type& root, const Value& document, const std::vector<std::string>& overrides) {
  Value site = document["site"];
  for (const std::string& assignment : overrides) {
    std::string_view text = assignment;
    if (trimmed(take_until(text, '=')) != "site") continue;
    site = read_yaml(std::string(text), {.step = "site", .file = "--set site"});
  }
  return site && site.kind() != Value::Kind::null ? check(root.field("site")->type, site) : Value();
}

std::filesystem::path find_site(const Value& site, const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& parent : {folder, traces::trace_store().value_or(folder)}) {
    if (std::filesystem::is_directory(parent / site.text(), ignored)) return parent / site.text();
  }
  site.refuse(fmt::format("site is {}, but there is no such folder", site.shown()),
              "name the folder that farm site export wrote, or one with slurm.conf and jobs.txt");
}

/// A dump shows one moment, and says nothing of how long a node had been out of service.
void note_unavailable_nodes(const traces::Site& site, std::vector<std::string>& notes) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> names = traces::hosts_out_of_service(site);
  if (names.empty()) return;
  const std::size_t count = names.size();
  names.resize(std::min(count, most_named));
  notes.push_back(fmt::format("nodes that are down or drained in {} count as working: {} of {} ({}{})", site.node_file,
                              count, site.nodes.size(), fmt::join(names, ", "), count > most_named ? ", ..." : ""));
}

}  // namespace

SiteLayer::SiteLayer(const Type& root, const Value& document, const std::vector<std::string>& overrides,
                     const std::filesystem::path& folder, const policies::Registry& registry)
    : root_(root) {
  const Value name = named_site(root, document, overrides);
  if (!name) return;
  const traces::Site site = traces::read_site(find_site(name, folder));
  if (site.node_file.empty() && !document["cluster"]["nodes"] && !document["cluster"]["file"]) {
    name.refuse(fmt::format("the site {} has no nodes", name.shown()),
                "it needs scontrol-node.txt, slurm.conf or nodes.txt; farm site export writes a whole site");
  }
  if (site.job_file.empty() && !document["workload"] && overrides.empty()) {
    name.refuse(fmt::format("the site {} has no jobs.txt", name.shown()), "add sacct's output, or give a workload");
  }
  site_ = site_settings(site, name, *registry.find("slurm"));
  note_unavailable_nodes(site, site_.notes);
  // A spec's own nodes or jobs replace the site's.
  Value& sections = site_.sections;
  if (document["cluster"]["nodes"]) sections = sections.with("cluster", sections["cluster"].with("file", {}));
  // Reservations name the site's nodes, and have dates on its log's clock.
  if (document["cluster"]["nodes"] || document["workload"]["mix"]) sections = sections.with("reservations", {});
  if (document["workload"]["mix"]) {
    sections = sections.with("workload", name.as_map({{"cpu_jobs", sections["workload"]["cpu_jobs"]}}));
  }
}

Value SiteLayer::beneath(const Value& document) const {
  if (!site_.sections) return document;
  return laid_over(root_, site_.sections.with("policy", site_.sections.as_text("slurm")), document);
}

void SiteLayer::complete(Study& study) const {
  for (const Dimension& dimension : study.dimensions) {
    for (const SweptValue& level : dimension.levels) {
      for (const Assignment& change : level.assignments) {
        if (change.key->dotted() != "site") continue;
        change.key->where.refuse_name("site cannot vary", "write a spec for each site, or vary the keys that differ");
      }
    }
  }
  if (!site_.sections) return;
  const Type& type = root_.field("policy")->type.field("slurm")->type;
  const Value options = check(type, site_.slurm_options);
  const auto fill = [&](const Value& policy) {
    if (policy["whole"].text() != "slurm") return policy;
    return policy.with("slurm", policy["slurm"] ? laid_over(type, options, policy["slurm"]) : options);
  };
  study.base = study.base.with("policy", fill(study.base["policy"]));
  for (Dimension& dimension : study.dimensions) {
    for (SweptValue& level : dimension.levels) {
      for (Assignment& change : level.assignments) {
        if (change.key->dotted() == "policy") change.checked = fill(change.checked);
      }
    }
  }
  study.notes.insert(study.notes.end(), site_.notes.begin(), site_.notes.end());
}

Value SiteLayer::without(const Value& spec) const {
  if (!site_.sections) return spec;
  const Value checked = check(root_, site_.sections);
  Value own = spec;
  for (const Entry& section : site_.sections.entries()) {
    const Value& whole = spec[section.name];
    const Value& beneath = checked[section.name];
    const Value null(Value::Kind::null, "", {}, nullptr);
    own = own.with(section.name, whole == beneath ? Value() : whole ? difference(whole, beneath) : null);
  }
  return own;
}

}  // namespace farm::experiments
