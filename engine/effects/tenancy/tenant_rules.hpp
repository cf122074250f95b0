#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/effects/tenancy/tres.hpp"
#include "engine/model/job.hpp"

// What a spec says of projects, qualities of service, partitions and reservations.
namespace farm {

/// The name of a rule that stands for every name without one of its own.
inline constexpr std::string_view other_tenants = "others";

/// The most that running jobs may hold. A project's `per_user` and `per_job` hold for all below it that set none.
struct TresLimits {
  TresList group;  ///< All of them together.
  TresList per_user;
  TresList per_account;
  TresList per_job;

  bool empty() const { return group.empty() && per_user.empty() && per_account.empty() && per_job.empty(); }
};

/// One user within one project.
struct UserRule {
  std::string name;
  double share = 1;
  bool takes_parents_share = false;
  std::optional<int> priority;  ///< For the association factor; without one, its parent's.
  TresLimits limits;
};

struct ProjectRule {
  std::string name;
  std::optional<Milli> quota;         ///< Without one the project is never held back, and has no claim to GPUs.
  Milli borrowing_limit = unlimited;  ///< The most that it may hold above its quota.
  Milli lending_limit = unlimited;    ///< The most of its quota that others may hold.
  std::string cohort;                 ///< Projects lend only within their cohort.
  double share = 1;                   ///< Its weight in fair shares.
  std::string parent;                 ///< A declared project, or none. There are no cycles.
  bool takes_parents_share = false;   ///< In Fair Tree, its users and projects count as its parent's.
  std::optional<int> priority;        ///< For the association factor; without one, its parent's.
  TresLimits limits;
  std::vector<UserRule> users;  ///< By name.
};

struct QosRule {
  std::string name;
  int priority = 0;                                  ///< Added to its jobs' own.
  std::optional<std::vector<std::string>> preempts;  ///< The only QOS whose jobs may be stopped for its jobs.
  bool preemptible = true;
  Milli max_gpus_per_user = unlimited;
  std::int64_t max_jobs_per_user = unlimited;
  TresLimits limits;                 ///< The two above override these.
  double usage_factor = 1;           ///< Scales what its jobs are billed in fair shares.
  bool overrides_partition = false;  ///< Its limits go before those of the partition's QOS.
};

/// The settings of a pool.
struct PartitionRule {
  std::string name;
  int tier = 1;        ///< Jobs in a higher tier go first, whatever their priority.
  int job_factor = 1;  ///< For the partition factor.
  SimTime max_time = never;
  std::int64_t max_nodes = unlimited;
  std::string qos;  ///< Whose limits hold for all its jobs.
  bool preemptible = true;
  TresList billing_weights;  ///< Without any, CPUs are billed.
};

/// Nodes that are set aside for a time, for the jobs that name the reservation.
struct ReservationRule {
  std::string name;
  SimTime start{};
  SimTime duration{};
  SimTime every{};            ///< 0 if it comes once.
  std::vector<NodeId> nodes;  ///< By their written numbers.

  /// The start of the first occurrence that ends after `time`, or `never`.
  SimTime next_start(SimTime time) const {
    if (time < start + duration) return start;
    return every > SimTime{} ? start + ((time - start - duration) / every + 1) * every : never;
  }
};

struct TenantRules {
  std::vector<ProjectRule> projects;
  std::vector<QosRule> qos;
  std::vector<PartitionRule> partitions;
  std::vector<ReservationRule> reservations;

  bool has_quotas() const;
  /// Whether a QOS, a project, a user or a partition has a limit other than a quota.
  bool has_limits() const;
};

/// A rule for each of the names, by NameId, followed by the declared projects that no job names.
std::vector<ProjectRule> rules_by_project(const TenantRules& rules, const Names& projects);
/// A rule for each of the names, by NameId. Each keeps the name that it was declared under.
std::vector<QosRule> rules_by_qos(const TenantRules& rules, const Names& qos);

/// For the user: rules that no job meets, and projects that escape the quotas.
std::vector<std::string> tenant_notes(const TenantRules& rules, const JobNames& names);

}  // namespace farm
