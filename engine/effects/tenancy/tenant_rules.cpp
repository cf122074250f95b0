#include "engine/effects/tenancy/tenant_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace farm {
namespace {

template <class Rule>
std::vector<Rule> rules_by_name(const std::vector<Rule>& declared, const Names& names) {
  const auto fallback = std::ranges::find(declared, other_tenants, &Rule::name);
  std::vector<Rule> rules(names.size(), fallback == declared.end() ? Rule{} : *fallback);
  for (const Rule& rule : declared) {
    if (const auto id = names.find(rule.name)) rules[*id] = rule;
  }
  return rules;
}

template <class Rule>
bool is_unused(const Rule& rule, const Names& names) {
  return rule.name != other_tenants && !names.find(rule.name);
}

bool limits_users(const QosRule& rule) {
  return rule.max_gpus_per_user != unlimited || rule.max_jobs_per_user != unlimited;
}

}  // namespace

bool TenantRules::has_quotas() const {
  return std::ranges::any_of(projects, [](const ProjectRule& rule) { return rule.quota.has_value(); });
}

bool TenantRules::has_limits() const {
  const auto limits = [](const auto& rule) { return !rule.limits.empty(); };
  return std::ranges::any_of(
             projects,
             [&](const ProjectRule& rule) { return limits(rule) || std::ranges::any_of(rule.users, limits); }) ||
         std::ranges::any_of(qos, [&](const QosRule& rule) { return limits(rule) || limits_users(rule); }) ||
         std::ranges::any_of(partitions, [](const PartitionRule& rule) {
           return rule.max_time != never || rule.max_nodes != unlimited;
         });
}

std::vector<ProjectRule> rules_by_project(const TenantRules& rules, const Names& projects) {
  std::vector<ProjectRule> by_id = rules_by_name(rules.projects, projects);
  by_id.front() = {};
  for (const ProjectRule& rule : rules.projects) {
    if (is_unused(rule, projects)) by_id.push_back(rule);
  }
  return by_id;
}

std::vector<QosRule> rules_by_qos(const TenantRules& rules, const Names& qos) { return rules_by_name(rules.qos, qos); }

std::vector<std::string> tenant_notes(const TenantRules& rules, const JobNames& names) {
  std::vector<std::string> notes;
  for (const ProjectRule& rule : rules.projects) {
    // An account of a site's tree is there for its place in that, and many have no jobs.
    const bool is_in_tree = !rule.users.empty() || !rule.parent.empty() ||
                            std::ranges::count(rules.projects, rule.name, &ProjectRule::parent) > 0;
    if (!is_in_tree && is_unused(rule, names.projects))
      notes.push_back(fmt::format("no job belongs to the project \"{}\"", rule.name));
  }
  for (const QosRule& rule : rules.qos) {
    if (std::ranges::count(rules.partitions, rule.name, &PartitionRule::qos) > 0) continue;
    if (is_unused(rule, names.qos)) notes.push_back(fmt::format("no job has the QOS \"{}\"", rule.name));
  }
  if (!rules.projects.empty() && names.projects.size() == 1) notes.emplace_back("the jobs name no projects");
  if (names.users.size() == 1 && std::ranges::any_of(rules.qos, limits_users)) {
    notes.emplace_back("the jobs name no users, so the limits of a QOS count them all as one user's");
  }
  if (!rules.has_quotas()) return notes;
  const std::vector<ProjectRule> by_id = rules_by_project(rules, names.projects);
  for (NameId id = 1; id < names.projects.size(); ++id) {
    if (!by_id[id].name.empty()) continue;
    notes.push_back(
        fmt::format("the project \"{}\" is not under projects, so no quota holds it back; projects.{} "
                    "covers all that are not listed",
                    names.projects[id], other_tenants));
    break;
  }
  return notes;
}

}  // namespace farm
