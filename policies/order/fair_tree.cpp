#include "policies/order/fair_tree.hpp"

#include <algorithm>

#include "engine/effects/tenancy/tenant_rules.hpp"

namespace farm::policies {

FairTree::FairTree(const View& view, SimTime half_life) : usage_(half_life, view.now()) {
  for (const ProjectRule& rule : rules_by_project(*view.find<TenantRules>(), view.names().projects)) {
    projects_.push_back({rule.share});
  }
}

int FairTree::association_of(const Job& job) {
  const auto [entry, is_new] = ids_.try_emplace({job.project, job.user}, size());
  if (is_new) {
    associations_.push_back({entry->second, job.project});
    factors_.push_back(0);
    ++projects_[job.project].users;
  }
  return entry->second;
}

void FairTree::charge(int association, Milli gpus, SimTime now) {
  usage_.advance(now);
  usage_.change(association, gpus);
}

void FairTree::rank(SimTime now) {
  usage_.advance(now);
  for (Project& project : projects_) project.used = 0;
  for (const Association& association : associations_) projects_[association.project].used += usage_.of(association.id);
  for (Association& association : associations_) {
    const Project& project = projects_[association.project];
    const double within = project.used > 0 ? usage_.of(association.id) / project.used * project.users : 0;
    association.served = {project.used / project.share, within};
  }
  const auto less_served = [](const Association& one, const Association& other) { return one.served < other.served; };
  if (!std::ranges::is_sorted(associations_, less_served)) std::ranges::sort(associations_, less_served);
  for (int place = 0, first_tied = 0; place < size(); ++place) {
    if (less_served(associations_[first_tied], associations_[place])) first_tied = place;
    factors_[associations_[place].id] = static_cast<double>(size() - first_tied) / size();
  }
}

}  // namespace farm::policies
