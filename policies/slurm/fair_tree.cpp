#include "policies/slurm/fair_tree.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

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
  for (int member = user; member != root; member = members_[member].parent) {
    const std::span<Child> from = std::span(members_[members_[member].parent].children).subspan(places_[member]);
    ++from.front().users;
    for (Child& later : from.subspan(1)) ++later.before;
  }
  ++users_;
  return user;
}

int FairTree::add_member(int parent, double per_share, double priority) {
  std::vector<Child>& children = members_[parent].children;
  const int before = children.empty() ? 0 : children.back().before + children.back().users;
  places_.push_back(static_cast<int>(children.size()));
  children.push_back({.served = std::numeric_limits<double>::infinity(), .id = size(), .before = before});
  members_.push_back({.parent = parent, .per_share = per_share, .priority = priority});
  note_moving(size() - 1);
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
  const SimTime origin = usage_.origin();
  for (const Charge& charge : charges_) {
    usage_.advance(charge.time);
    for (int member = charge.association; member != root; member = members_[member].parent) {
      usage_.change(member, charge.billing);
      note_moving(member);
    }
  }
  charges_.clear();
  usage_.advance(time);
  if (usage_.origin() != origin) note_all_moving();
  ++version_;
}

void FairTree::charge_past(const StartingState::EndedJob& job, double billing) {
  for (int member = association_of(job.project, job.user); member != root; member = members_[member].parent) {
    usage_.add_past(member, billing, job.start, job.end);
    note_moving(member);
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
  note_all_moving();
  ++version_;
}

void FairTree::note_moving(int member) {
  if (!std::exchange(members_[member].is_moving, true)) members_[members_[member].parent].moving.push_back(member);
}

void FairTree::note_all_moving() {
  for (const Member& parent : members_) {
    for (const Child& child : parent.children) note_moving(child.id);
  }
}

void FairTree::count_ahead(int id) {
  Member& member = members_[id];
  Member& parent = members_[member.parent];
  if (std::exchange(parent.ranked_in, version_) != version_) rank_children(parent);
  auto first_tied = parent.children.begin() + places_[id];
  if (first_tied != parent.children.begin() && first_tied[-1].served == first_tied->served) {
    first_tied = std::ranges::lower_bound(parent.children.begin(), first_tied, first_tied->served, {}, &Child::served);
  }
  member.ahead = users_ahead_of(member.parent) + first_tied->before;
  member.ahead_in = version_;
}

void FairTree::rank_children(Member& parent) {
  std::size_t kept = 0;
  for (const int id : parent.moving) {
    move(parent.children, id);
    members_[id].is_moving = usage_.is_busy(id);
    if (members_[id].is_moving) parent.moving[kept++] = id;
  }
  parent.moving.resize(kept);
}

void FairTree::move(std::vector<Child>& children, int id) {
  int place = places_[id];
  Child child = children[place];
  child.served = usage_.of(id) * members_[id].per_share;
  const auto pass = [&](int step) {
    Child& passed = children[place] = children[place + step];
    passed.before -= step * child.users;
    child.before += step * passed.users;
    places_[passed.id] = std::exchange(place, place + step);
  };
  while (place + 1 < std::ssize(children) && children[place + 1].served < child.served) pass(+1);
  while (place > 0 && children[place - 1].served > child.served) pass(-1);
  children[place] = child;
  places_[id] = place;
}

}  // namespace farm::policies
