#pragma once

#include <map>
#include <utility>
#include <vector>

#include "engine/kernel/view.hpp"
#include "policies/order/decayed_usage.hpp"

namespace farm::policies {

/// Slurm's Fair Tree over two levels: projects with their shares, and within each its users with equal shares. An
/// association is one user in one project, and is known from its first job on.
class FairTree {
 public:
  FairTree(const View& view, SimTime half_life);

  /// Numbers associations from 0. A new one has a factor after the next `rank`.
  int association_of(const Job& job);
  int size() const { return static_cast<int>(associations_.size()); }
  /// From now on the association holds that many more GPUs.
  void charge(int association, Milli gpus, SimTime now);

  /// Works out all factors anew, in O(n log n).
  void rank(SimTime now);
  /// Its rank from the bottom over the number of associations, so 1 for the least served. Ties share the higher rank.
  double factor(int association) const { return factors_[association]; }

 private:
  struct Association {
    int id;
    NameId project;
    /// The inverses of the level fair shares of its project and of its user.
    std::pair<double, double> served;
  };
  struct Project {
    double share;
    int users = 0;
    double used = 0;
  };

  DecayedUsage usage_;
  std::map<std::pair<NameId, NameId>, int> ids_;
  std::vector<Association> associations_;  ///< As last ranked.
  std::vector<Project> projects_;
  std::vector<double> factors_;
};

}  // namespace farm::policies
