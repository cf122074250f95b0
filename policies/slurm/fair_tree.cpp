#include "policies/slurm/fair_tree.hpp"

#include <algorithm>

#include "policies/slurm/resort.hpp"

namespace farm::policies {
namespace {

std::int64_t association_key(NameId project, NameId user) { return std::int64_t{project} << 32 | user; }

}  // namespace

FairTree::FairTree(const View& view, SimTime half_life) : names_(view.names()), usage_(half_life, view.now()) {
  const std::vector<ProjectRule>& projects = view.find<TenantRules>()->projects;
  for (const ProjectRule& rule : projects) rules_.emplace(rule.name, &rule);
  for (const ProjectRule& rule : projects) {
    if (rule.name == other_tenants) continue;
    const Branch branch = declare(rule);
    const std::optional<NameId> project = names_.projects.find(rule.name);
    for (const UserRule& user : rule.users) {
      const int association = add_user(branch, user);
      if (const auto id = names_.users.find(user.name); id && project)
        associations_[association_key(*project, *id)] = association;
    }
  }
  for (const ProjectRule& rule : projects)
    highest_priority_ = std::max<double>(highest_priority_, rule.priority.value_or(0));
}

FairTree::Branch FairTree::declare(const ProjectRule& rule) {
  if (const auto known = branches_.find(rule.name); known != branches_.end()) return known->second;
  return branches_.emplace(rule.name, add_project(rule)).first->second;
}

FairTree::Branch FairTree::add_project(const ProjectRule& rule) {
  Branch branch = rule.parent.empty() ? Branch{} : declare(*rules_.at(rule.parent));
  if (rule.priority) branch.priority = *rule.priority;
  if (!rule.takes_parents_share) branch.member = add_member(branch.member, 1 / rule.share, branch.priority);
  return branch;
}

int FairTree::add_user(const Branch& project, const UserRule& rule) {
  const int user = add_member(project.member, rule.takes_parents_share ? 0 : 1 / rule.share,
                              rule.priority ? *rule.priority : project.priority);
  for (int member = user; member != root; member = members_[member].parent) ++members_[member].users;
  ++members_[root].users;
  return user;
}

int FairTree::add_member(int parent, double per_share, double priority) {
  members_[parent].children.push_back({size(), per_share});
  members_.push_back({.parent = parent, .priority = priority});
  highest_priority_ = std::max(highest_priority_, priority);
  ++version_;
  return size() - 1;
}

int FairTree::association_of(NameId project, NameId user) {
  const auto [entry, is_new] = associations_.try_emplace(association_key(project, user));
  if (!is_new) return entry->second;
  const auto others = rules_.find(other_tenants);
  ProjectRule rule = project == 0 || others == rules_.end() ? ProjectRule{} : *others->second;
  rule.name = names_.projects[project];
  return entry->second = add_user(declare(rule), {});
}

void FairTree::advance(SimTime time) {
  for (const Charge& charge : charges_) {
    usage_.advance(charge.time);
    for (int member = charge.association; member != root; member = members_[member].parent)
      usage_.change(member, charge.billing);
  }
  charges_.clear();
  usage_.advance(time);
  ++version_;
}

void FairTree::charge_past(const StartingState::EndedJob& job, double billing) {
  for (int member = association_of(job.project, job.user); member != root; member = members_[member].parent) {
    usage_.add_past(member, billing, job.start, job.end);
  }
  ++version_;
}

void FairTree::restate(std::span<const StartingState::Balance> balances) {
  std::vector<double> used;
  for (const StartingState::Balance& balance : balances) {
    int member = association_of(balance.project, balance.user);
    for (used.resize(size()); member != root; member = members_[member].parent) used[member] += balance.billing_seconds;
  }
  for (int member = 0; member < std::ssize(used); ++member) usage_.restate(member, used[member]);
  ++version_;
}

void FairTree::rank_children(int parent) {
  int ahead = users_ahead_of(parent);
  std::vector<Child>& children = members_[parent].children;
  for (Child& child : children) child.served = usage_.of(child.id) * child.per_share;
  resort(children, [](const Child& one, const Child& other) { return one.served < other.served; });
  int tied_ahead = ahead;
  double served = 0;
  for (const Child& child : children) {
    if (child.served != served) tied_ahead = ahead;
    served = child.served;
    members_[child.id].ahead = tied_ahead;
    ahead += members_[child.id].users;
  }
  members_[parent].ranked_in = version_;
}

}  // namespace farm::policies
