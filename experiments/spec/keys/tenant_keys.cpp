#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/common/slurm_types.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

Type tenant_gpus_type() { return number_type("GPUs", {.most = most_gpus}); }

Type job_limit_type() { return integer_type("jobs", {.most = 1e9}); }

/// Adds the limits that a QOS and an association have in common.
std::vector<Key> with_limit_keys(std::vector<Key> keys) {
  keys.insert(
      keys.end(),
      {{"grp_tres", tres_type(), "GrpTRES: the most that all its running jobs may hold", "", "unlimited"},
       {"grp_jobs", job_limit_type(), "GrpJobs: the most jobs that it may have running", "", "unlimited"},
       {"max_tres", tres_type(), "MaxTRES: the most that one job may ask for", "", "unlimited"},
       {"max_wall", slurm_duration_type(positive, true), "MaxWall: the longest time limit of a job", "", "unlimited"}});
  return keys;
}

/// Adds the keys that a project and a user within one have in common.
std::vector<Key> with_association_keys(std::vector<Key> keys) {
  keys.insert(keys.end(), {{"share_from_parent", flag_type(),
                            "Fairshare=parent: Fair Tree counts it as part of its parent", "false"},
                           {"priority", integer_type("", {.most = 1e9}),
                            "The association's priority, which PriorityWeightAssoc weighs", "", "its parent's"},
                           {"max_jobs", job_limit_type(), "MaxJobs: the most jobs that one user may have running in it",
                            "", "its parent's"}});
  return with_limit_keys(std::move(keys));
}

Type project_type() {
  const Type user = record_type(
      with_association_keys({{"share", number_type("", {.most = 1e12}), "The user's weight in Fair Tree", "1"}}),
      "share");
  Type type = record_type(
      with_association_keys({
          {"quota", tenant_gpus_type(),
           "The GPUs that the project has a claim to. It may borrow more while others leave theirs idle", "",
           "no limit and no claim"},
          {"borrowing_limit", tenant_gpus_type(), "The most GPUs that it may hold above its quota; 0 makes that a cap",
           "", "all idle quota of its cohort"},
          {"lending_limit", tenant_gpus_type(), "The most of its quota that other projects may hold", "", "all of it"},
          {"cohort", text_type(), "Projects lend and borrow only within their cohort", "", "one for all"},
          {"share", number_type("", {.most = 1e12}), "Its weight in fair-share, drf, multifactor and fairness_usage",
           "", "its quota, or 1 without one"},
          {"parent", text_type(),
           "The project above it in Slurm's tree of accounts, from which it inherits max_jobs, max_tres and max_wall",
           "", "the root"},
          {"users", names_type(user), "Its users, with their shares and limits", "", "those that its jobs name"},
      }),
      "quota");
  type.example = "{quota: 64, borrowing_limit: 16}";
  return type;
}

Type qos_type() {
  Type type = record_type(with_limit_keys({
      {"priority", integer_type("", {.most = 1e9}),
       "Added to its jobs' own priority. multifactor weighs it as a factor instead", "0"},
      {"preempts", set_type(text_type()), "Its jobs may preempt only jobs of these QOS", "",
       "any that the policy chooses"},
      {"preemptible", flag_type(), "Whether its jobs may be preempted", "true"},
      {"max_gpus_per_user", tenant_gpus_type(),
       "The most GPUs that one user's jobs may hold under it; a larger job is rejected", "", "unlimited"},
      {"max_jobs_per_user", integer_type("jobs", {.least = 1, .most = 1e9}),
       "The most jobs that one user may have running under it", "", "unlimited"},
      {"max_tres_per_user", tres_type(),
       "MaxTRESPerUser: the most that one user's jobs may hold under it. max_gpus_per_user overrides its GPUs", "",
       "unlimited"},
      {"max_tres_per_account", tres_type(), "MaxTRESPerAccount: the most that one project's jobs may hold under it", "",
       "unlimited"},
      {"max_jobs_per_account", job_limit_type(), "The most jobs that one project may have running under it", "",
       "unlimited"},
      {"usage_factor", number_type("", {.most = 1e9}), "UsageFactor: scales what its jobs are billed in Fair Tree",
       "1"},
      {"overrides_partition", flag_type(), "OverPartQOS: its limits go before those of the partition's QOS", "false"},
  }));
  type.example = "{priority: 100, max_gpus_per_user: 16}";
  return type;
}

Milli gpu_limit(const Value& value) { return value ? std::llround(value.number() * one_gpu) : unlimited; }

TresList read_limit(const Value& resources, const Value& jobs) {
  TresList list = read_tres_list(resources);
  if (jobs) list[tres::jobs] = jobs.number();
  return list;
}

TresLimits read_limits(const Value& map) {
  TresLimits limits{.group = read_limit(map["grp_tres"], map["grp_jobs"]),
                    .per_user = read_limit(map["max_tres_per_user"], map["max_jobs"]),
                    .per_account = read_limit(map["max_tres_per_account"], map["max_jobs_per_account"]),
                    .per_job = read_tres_list(map["max_tres"])};
  if (const Value& wall = map["max_wall"]) limits.per_job[tres::seconds] = to_seconds(wall.duration());
  return limits;
}

template <class Rule>
void read_association(const Value& map, Rule& rule) {
  constexpr double least_share = 1e-6;  // Slurm's 0 means last, and a share is divided by.
  if (const Value& share = map["share"]) rule.share = std::max(share.number(), least_share);
  if (const Value& priority = map["priority"]) rule.priority = static_cast<int>(priority.integer());
  rule.takes_parents_share = map["share_from_parent"].is_on();
  rule.limits = read_limits(map);
}

void check_parents(const Value& all, const Entry& entry) {
  std::set<std::string> reached{entry.name};
  for (const Value* parent = &entry.value["parent"]; *parent; parent = &all[parent->text()]["parent"]) {
    if (!all[parent->text()] || parent->text() == other_tenants) {
      parent->refuse(fmt::format("unknown project {} in {}", parent->shown(), parent->key()),
                     suggest(parent->text(), all.names()));
    }
    if (!reached.insert(parent->text()).second) {
      parent->refuse(fmt::format("through {}, the project {} would be above itself", parent->key(), parent->shown()),
                     "let the projects form a tree");
    }
  }
}

ProjectRule read_project(const Entry& entry) {
  const Value& map = entry.value;
  ProjectRule rule{.name = entry.name,
                   .borrowing_limit = gpu_limit(map["borrowing_limit"]),
                   .lending_limit = gpu_limit(map["lending_limit"]),
                   .cohort = map["cohort"].text()};
  if (map["quota"]) rule.quota = gpu_limit(map["quota"]);
  for (const char* name : {"borrowing_limit", "lending_limit", "cohort"}) {
    const Value& value = map[name];
    if (value && !rule.quota) value.refuse_name(value.key() + " needs a quota", "give the project one; it may be 0");
  }
  if (rule.quota > 0) rule.share = to_gpus(*rule.quota);
  rule.parent = map["parent"].text();
  read_association(map, rule);
  for (const Entry& user : map["users"].entries())
    read_association(user.value, rule.users.emplace_back(UserRule{.name = user.name}));
  return rule;
}

/// Jobs that could stop one another would do so for ever.
void check_preempts(const Value& all, const Entry& entry) {
  std::set<std::string> reached;
  for (std::vector<std::string> next{entry.name}; !next.empty();) {
    const Value& list = all[next.back()]["preempts"];
    next.pop_back();
    for (const std::string& name : list.texts()) {
      if (!all[name]) {
        list.refuse(fmt::format("unknown QOS {} in {}", in_quotes(name), list.key()), suggest(name, all.names()));
      }
      if (name == entry.name) {
        list.refuse(fmt::format("through {}, the QOS {} would preempt itself", list.key(), in_quotes(name)),
                    "let preemption run one way only");
      }
      if (reached.insert(name).second) next.push_back(name);
    }
  }
}

QosRule read_qos(const Entry& entry) {
  const Value& map = entry.value;
  QosRule rule{.name = entry.name,
               .priority = static_cast<int>(map["priority"].integer()),
               .preemptible = map["preemptible"].is_on(),
               .max_gpus_per_user = gpu_limit(map["max_gpus_per_user"]),
               .limits = read_limits(map),
               .usage_factor = map["usage_factor"].number(),
               .overrides_partition = map["overrides_partition"].is_on()};
  if (const Value& preempts = map["preempts"]) rule.preempts = preempts.texts();
  if (const Value& jobs = map["max_jobs_per_user"]) rule.max_jobs_per_user = jobs.integer();
  return rule;
}

void bind_tenants(const Value& spec, Inputs& /*inputs*/, ScenarioSettings& settings) {
  for (const Entry& entry : spec["projects"].entries()) {
    check_parents(spec["projects"], entry);
    settings.tenants.projects.push_back(read_project(entry));
  }
  for (const Entry& entry : spec["qos"].entries()) {
    check_preempts(spec["qos"], entry);
    settings.tenants.qos.push_back(read_qos(entry));
  }
}

}  // namespace

Section tenant_section() {
  return {.keys = {{"projects", names_type(project_type()),
                    "Quotas, shares and limits for each project (a Slurm account). It also turns on the metrics by "
                    "project. The name others covers each project that is not listed"},
                   {"qos", names_type(qos_type()),
                    "Priorities and limits for each quality of service. The name others covers jobs with no QOS, or "
                    "with one that is not listed"}},
          .bind = bind_tenants};
}

}  // namespace farm::experiments
