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
/// asked for, and only those whose usage has changed are moved, so a period costs little however many users are idle.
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
  double factor(int association) { return 1 - static_cast<double>(users_ahead_of(association)) / users_; }

 private:
  static constexpr int root = 0;

  struct Child {
    double served;  ///< Usage over share: the inverse of Slurm's level fair share.
    int id;
    int users = 0;   ///< Those below a project; 1 for a user.
    int before = 0;  ///< Those of the children before it.
  };
  struct Member {
    int parent = root;
    int ahead = 0;               ///< The users that rank above all of its own.
    std::int64_t ahead_in = -1;  ///< The version in which that was worked out.
    double per_share = 0;        ///< 0 for a user who takes the parent's share.
    double priority = 0;
    bool is_moving = false;       ///< Its usage may have changed since it was last put in its place.
    std::int64_t ranked_in = -1;  ///< The version in which its children were last ranked.
    std::vector<Child> children;  ///< The least served first.
    std::vector<int> moving;      ///< Those of them that are.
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
    if (member != root && members_[member].ahead_in != version_) count_ahead(member);
    return members_[member].ahead;
  }
  void count_ahead(int id);
  void note_moving(int member);
  void note_all_moving();
  void rank_children(Member& parent);
  /// Moves one of the children, which are in order, to where its usage now puts it.
  void move(std::vector<Child>& children, int id);

  const JobNames& names_;
  std::map<std::string, const ProjectRule*, std::less<>> rules_;
  std::map<std::string, Branch, std::less<>> branches_;
  std::unordered_map<std::int64_t, int> associations_;
  std::vector<Member> members_{1};
  std::vector<int> places_{0};  ///< By member: among its parent's children.
  int users_ = 0;
  double highest_priority_ = 1;
  DecayedUsage usage_;
  std::vector<Charge> charges_;
  std::int64_t version_ = 0;
};

}  // namespace farm::policies
