#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "experiments/spec/keys/common/section.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

Type tenant_gpus_type() { return number_type("GPUs", {.most = most_gpus}); }

Type project_type() {
  Type type = record_type(
      {
          {"quota", tenant_gpus_type(), "The GPUs that the project has a claim to", "", "no limit and no claim"},
          {"borrowing_limit", tenant_gpus_type(), "The most GPUs that it may hold above its quota; 0 makes that a cap",
           "", "all idle quota of its cohort"},
          {"lending_limit", tenant_gpus_type(), "The most of its quota that other projects may hold", "", "all of it"},
          {"cohort", text_type(), "Projects lend and borrow only within their cohort", "", "one for all"},
          {"share", number_type("", {.least = 1e-6, .most = 1e12}), "Its weight in fair shares", "",
           "its quota, or 1 without one"},
      },
      "quota");
  type.example = "{quota: 64, borrowing_limit: 16}";
  return type;
}

Type qos_type() {
  Type type = record_type({
      {"priority", integer_type("", {.most = 1e9}), "Added to its jobs' own priority", "0"},
      {"preempts", set_type(text_type()), "The only QOS whose jobs a preemption may stop for its jobs", "",
       "any that the policy chooses"},
      {"preemptible", flag_type(), "Whether a preemption may stop its jobs", "true"},
      {"max_gpus_per_user", tenant_gpus_type(), "The most GPUs that one user's jobs may hold under it", "",
       "unlimited"},
      {"max_jobs_per_user", integer_type("jobs", {.least = 1, .most = 1e9}),
       "The most jobs that one user may have running under it", "", "unlimited"},
  });
  type.example = "{priority: 100, max_gpus_per_user: 16}";
  return type;
}

Milli gpu_limit(const Value& value) { return value ? std::llround(value.number() * one_gpu) : unlimited; }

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
  if (const Value& share = map["share"]) rule.share = share.number();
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
               .max_gpus_per_user = gpu_limit(map["max_gpus_per_user"])};
  if (const Value& preempts = map["preempts"]) rule.preempts = preempts.texts();
  if (const Value& jobs = map["max_jobs_per_user"]) rule.max_jobs_per_user = jobs.integer();
  return rule;
}

void bind_tenants(const Value& spec, Inputs& /*inputs*/, ScenarioSettings& settings) {
  for (const Entry& entry : spec["projects"].entries()) settings.tenants.projects.push_back(read_project(entry));
  for (const Entry& entry : spec["qos"].entries()) {
    check_preempts(spec["qos"], entry);
    settings.tenants.qos.push_back(read_qos(entry));
  }
}

}  // namespace

Section tenant_section() {
  return {.keys = {{"projects", names_type(project_type()),
                    "Quotas and shares by project, which also turns on their metrics; others covers those not listed"},
                   {"qos", names_type(qos_type()),
                    "Qualities of service; others covers jobs with none, or with one that is not listed"}},
          .bind = bind_tenants};
}

}  // namespace farm::experiments
