#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model/job.hpp"

// What a spec says of projects and of qualities of service.
namespace farm {

/// The name of a rule that stands for every name without one of its own.
inline constexpr std::string_view other_tenants = "others";

struct ProjectRule {
  std::string name;
  std::optional<Milli> quota;         ///< Without one the project is never held back, and has no claim to GPUs.
  Milli borrowing_limit = unlimited;  ///< The most that it may hold above its quota.
  Milli lending_limit = unlimited;    ///< The most of its quota that others may hold.
  std::string cohort;                 ///< Projects lend only within their cohort.
  double share = 1;                   ///< Its weight in fair shares.
};

struct QosRule {
  std::string name;
  int priority = 0;                                  ///< Added to its jobs' own.
  std::optional<std::vector<std::string>> preempts;  ///< The only QOS whose jobs may be stopped for its jobs.
  bool preemptible = true;
  Milli max_gpus_per_user = unlimited;
  std::int64_t max_jobs_per_user = unlimited;
};

struct TenantRules {
  std::vector<ProjectRule> projects;
  std::vector<QosRule> qos;

  bool has_quotas() const;
};

/// A rule for each of the names, by NameId, followed by the declared projects that no job names.
std::vector<ProjectRule> rules_by_project(const TenantRules& rules, const Names& projects);
/// A rule for each of the names, by NameId. Each keeps the name that it was declared under.
std::vector<QosRule> rules_by_qos(const TenantRules& rules, const Names& qos);

/// For the user: rules that no job meets, and projects that escape the quotas.
std::vector<std::string> tenant_notes(const TenantRules& rules, const JobNames& names);

}  // namespace farm
