#include "engine/effects/tenancy/account_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace farm {
namespace {

/// The entry of that name, or else the one for all others.
template <class Map>
auto entry_or_others(Map& map, const std::string& name) {
  const auto found = map.find(name);
  return found != map.end() ? found : map.find(other_tenants);
}

}  // namespace

/// Gathers one job's demands from its limits, given in their order of precedence.
class AccountLimits::Collector {
 public:
  Collector(AccountLimits& owner, PartitionId partition, const Job& job)
      : owner_(owner), partition_(partition), job_(job) {}

  /// `id` tells apart the QOS that share the rule for others.
  void add_qos(const QosRule& rule, NameId id, const std::string& name) {
    const TresLimits& limits = rule.limits;
    holder_ = {"QOS", name};
    add(Kind::group, limits.group, {id, 0, 0});
    add(Kind::per_user, limits.per_user, {id, 0, job_.user});
    add(Kind::per_account, limits.per_account, {id, job_.project, 0});
    add(Kind::per_job, limits.per_job, {});
  }

  /// Group limits hold at every level of the tree, and the others only at the lowest that sets them.
  void add_association(const TresLimits& limits, NameId id, const std::string& name) {
    holder_ = {"project", name};
    add(Kind::group, limits.group, {0, id, 0}, false);
    add(Kind::per_user, limits.per_user, {0, job_.project, job_.user});
    add(Kind::per_job, limits.per_job, {});
  }

  Demands take() { return std::move(demands_); }

 private:
  enum class Kind : std::uint8_t { group, per_user, per_account, per_job };

  void add(Kind kind, const TresList& list, std::tuple<NameId, NameId, NameId> scope, bool overrides_later = true) {
    for (const auto& [name, most] : list) {
      const std::pair<Kind, std::string_view> limit(kind, name);
      const bool binds = std::ranges::count(decided_, limit) == 0;
      if (overrides_later) decided_.push_back(limit);
      if (name == tres::seconds) {
        if (binds) demands_.max_time = from_seconds(most);
        continue;
      }
      Charge charge{.amount = std::llround(amount_of(name) * 1000),
                    .most = binds ? std::llround(std::min(most, 1e15) * 1000) : unlimited,
                    .counts_jobs = name == tres::jobs};
      if (charge.amount > charge.most && demands_.refusal.empty()) {
        constexpr std::array whom{"", " one user", " one project", " one job"};
        demands_.refusal =
            fmt::format("the {} \"{}\" allows{}", holder_.first, holder_.second, whom.at(static_cast<int>(kind)));
      }
      if (kind == Kind::per_job || charge.amount == 0) continue;
      const auto key = std::tuple_cat(std::tuple(&most), scope);
      charge.counter = owner_.counters_.try_emplace(key, static_cast<int>(owner_.held_.size())).first->second;
      owner_.held_.resize(owner_.counters_.size());
      demands_.charges.push_back(charge);
    }
  }

  double amount_of(std::string_view name) const {
    const Shape& shape = owner_.state_.shapes[job_.shape];
    return name == tres::billing ? std::floor(owner_.partitions_.billing(shape, partition_))
                                 : tres_of(shape, name, owner_.state_.cluster);
  }

  AccountLimits& owner_;
  PartitionId partition_;
  const Job& job_;
  std::pair<std::string_view, std::string_view> holder_;
  std::vector<std::pair<Kind, std::string_view>> decided_;
  Demands demands_;
};

AccountLimits::AccountLimits(const RunState& state, const TenantRules& rules)
    : state_(state),
      name_(TenantRules{.projects = rules.projects}.has_limits() ? "limit" : "qos"),
      partitions_(state.cluster, state.shapes, rules),
      demands_of_(state.job_count()) {
  for (QosRule rule : rules.qos) {
    if (rule.max_gpus_per_user != unlimited) rule.limits.per_user[tres::gpus] = to_gpus(rule.max_gpus_per_user);
    if (rule.max_jobs_per_user != unlimited)
      rule.limits.per_user[tres::jobs] = static_cast<double>(rule.max_jobs_per_user);
    qos_.emplace(rule.name, rule);
  }
  for (const ProjectRule& rule : rules.projects) projects_.emplace(rule.name, &rule);
}

void AccountLimits::on_submit(JobId id, Job& job) {
  const auto [entry, is_new] =
      known_demands_.try_emplace({job.shape, job.qos, job.project, job.user}, static_cast<int>(demands_.size()));
  demands_of_[id] = entry->second;
  if (!is_new) return;
  for (const PartitionId partition : partitions_.of(job.shape)) demands_.push_back(demands_in(partition, job));
}

AccountLimits::Demands AccountLimits::demands_in(PartitionId partition, const Job& job) {
  const JobNames& names = state_.texts.names;
  Collector collector(*this, partition, job);
  std::array levels{qos_.find(partitions_[partition].qos), entry_or_others(qos_, names.qos[job.qos])};
  if (levels[0] == levels[1]) levels[0] = qos_.end();
  if (levels[1] != qos_.end() && levels[1]->second.overrides_partition) std::swap(levels[0], levels[1]);
  for (const auto& level : levels) {
    if (level == qos_.end()) continue;
    const bool is_shared = level->first == other_tenants;
    collector.add_qos(level->second, is_shared ? job.qos : 0, is_shared ? names.qos[job.qos] : level->first);
  }

  const std::string& project = names.projects[job.project];
  const auto own = job.project == 0 ? projects_.end() : entry_or_others(projects_, project);
  if (own == projects_.end()) return collector.take();
  const NameId id = own->first == other_tenants ? job.project : 0;
  const std::vector<UserRule>& users = own->second->users;
  if (const auto user = std::ranges::find(users, names.users[job.user], &UserRule::name); user != users.end()) {
    collector.add_association(user->limits, id, project);
  }
  collector.add_association(own->second->limits, id, project);
  for (auto above = projects_.find(own->second->parent); above != projects_.end();
       above = projects_.find(above->second->parent)) {
    collector.add_association(above->second->limits, 0, above->first);
  }
  return collector.take();
}

bool AccountLimits::could_allow(JobId id, int place) const {
  const Job& job = state_.job(id);
  const Demands& demands = demands_[demands_of_[id] + place];
  return demands.refusal.empty() && (job.is_unlimited || job.estimate <= demands.max_time) &&
         partitions_.admits(partitions_.of(job.shape)[place], job);
}

LimitVerdict AccountLimits::check(JobId job) const {
  const int places = place_count(job);
  if (places == 1) return allows(job, 0) ? LimitVerdict::allows : LimitVerdict::holds_subqueue;
  for (int place = 0; place < places; ++place) {
    if (allows(job, place) && could_allow(job, place)) return LimitVerdict::allows;
  }
  return LimitVerdict::holds_job;
}

bool AccountLimits::could_ever_allow(JobId job) const {
  for (int place = 0; place < place_count(job); ++place) {
    if (could_allow(job, place)) return true;
  }
  return false;
}

std::string AccountLimits::most_allowed(JobId id) const {
  const Job& job = state_.job(id);
  if (const std::string& refusal = demands_[demands_of_[id]].refusal; !refusal.empty()) return refusal;
  const PartitionId partition = partitions_.of(job.shape).front();
  if (partitions_.admits(partition, job)) return "the time that its QOS or project allows";
  return fmt::format("the time or nodes that the partition \"{}\" allows", partitions_[partition].name);
}

void AccountLimits::on_start(const Running& running) {
  const std::span<const PartitionId> own = partitions_.of(state_.job(running.job).shape);
  int place = static_cast<int>(own.size()) - 1;
  for (int earlier = place - 1; earlier >= 0; --earlier) {
    if (could_allow(running.job, earlier) && allows(running.job, earlier) &&
        partitions_.holds(own[earlier], running.allocation))
      place = earlier;
  }
  charged_.resize(state_.slots.size());
  charged_[running.slot] = demands_of_[running.job] + place;
  count(running, +1);
}

void AccountLimits::on_stop(const Running& running, StopReason /*reason*/) { count(running, -1); }

void AccountLimits::count(const Running& running, int sign) {
  const double scale = scale_of(running.job, running.gpus);
  for (const Charge& charge : demands_[charged_[running.slot]].charges)
    held_[charge.counter] += sign * charge.amount_at(scale);
}

double AccountLimits::scale_of(JobId job, Milli gpus) const {
  const Milli asked = state_.shape_of(job).gpus();
  return asked > 0 ? static_cast<double>(gpus) / static_cast<double>(asked) : 1;
}

bool AccountLimits::allows_size(JobId job, Milli gpus) const {
  const double scale = scale_of(job, gpus);
  return std::ranges::all_of(demands_[demands_of_[job]].charges, [&](const Charge& charge) {
    return held_[charge.counter] + charge.amount_at(scale) <= charge.most;
  });
}

}  // namespace farm
