#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/kernel/view.hpp"
#include "engine/model/starting_state.hpp"
#include "policies/order/decayed_usage.hpp"

namespace farm::policies {

/// Slurm's Fair Tree over the projects, to any depth. An association is one user in one project. One that the spec does
/// not declare is known from its first job on.
///
/// Usage is read as it stood at the last `advance`. A project's children are ranked only once a factor below it is
/// asked for, and from their last order, so a period costs little however many users are idle.
class FairTree {
 public:
  FairTree(const View& view, SimTime half_life);

  /// Associations and projects are numbered together, below `size`.
  int association_of(NameId project, NameId user);
  int size() const { return static_cast<int>(members_.size()); }
  /// Its `priority`, or that of the nearest project above it that has one, over the highest of all.
  double priority_factor(int association) const { return members_[association].priority / highest_priority_; }

  /// From that time on, the association is billed that much more for each second. Times must not go back.
  void charge(int association, Milli billing, SimTime time) { charges_.push_back({association, billing, time}); }
  /// Takes in the charges so far, none of which may be later.
  void advance(SimTime time);
  /// Bills a job that ended before the run opened, at that much for each second.
  void charge_past(const StartingState::EndedJob& job, double billing);
  /// Replaces all usage as of the last `advance`.
  void restate(std::span<const StartingState::Balance> balances);
  /// Its rank from the bottom over the number of associations, so 1 for the least served. Ties share the higher rank.
  double factor(int association) { return 1 - static_cast<double>(users_ahead_of(association)) / members_[root].users; }

 private:
  static constexpr int root = 0;

  struct Child {
    int id;
    double per_share;   ///< 0 for a user who takes the parent's share.
    double served = 0;  ///< Usage over share: the inverse of Slurm's level fair share.
  };
  struct Member {
    int parent = root;
    int users = 0;  ///< Those below a project; 1 for a user.
    int ahead = 0;  ///< The users that rank above all of its own.
    double priority = 0;
    std::int64_t ranked_in = -1;  ///< The version in which its children were last ranked.
    std::vector<Child> children;
  };
  struct Charge {
    int association;
    Milli billing;
    SimTime time;
  };
  /// Where a project's children hang, and the priority that they inherit.
  struct Branch {
    int member = root;
    double priority = 0;
  };

  Branch declare(const ProjectRule& rule);
  Branch add_project(const ProjectRule& rule);
  int add_user(const Branch& project, const UserRule& rule);
  int add_member(int parent, double per_share, double priority);
  int users_ahead_of(int member) {
    if (member != root && members_[members_[member].parent].ranked_in != version_)
      rank_children(members_[member].parent);
    return members_[member].ahead;
  }
  void rank_children(int parent);

  const JobNames& names_;
  std::map<std::string, const ProjectRule*, std::less<>> rules_;
  std::map<std::string, Branch, std::less<>> branches_;
  std::unordered_map<std::int64_t, int> associations_;
  std::vector<Member> members_{1};
  double highest_priority_ = 1;
  DecayedUsage usage_;
  std::vector<Charge> charges_;
  std::int64_t version_ = 0;
};

}  // namespace farm::policies
