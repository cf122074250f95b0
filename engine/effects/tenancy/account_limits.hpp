#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "engine/effects/tenancy/partitions.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// Holds jobs to the limits of their partition, their QOS, their association and the projects above that.
///
/// As in Slurm, of limits of one kind on one resource only the first counts: that of the partition's QOS, then that of
/// the job's QOS, then those of the account tree.
class AccountLimits final : public Effect, private Limit {
 public:
  AccountLimits(const RunState& state, const TenantRules& rules);

  const Limit* start_limit() const override { return this; }
  /// Whether a job could start now in the partition that has that place in `Partitions::of`.
  bool allows(JobId job, int place) const {
    const Demands& demands = demands_[demands_of_[job] + place];
    for (const Charge& charge : demands.charges) {
      if (held_[charge.counter] + charge.amount > charge.most) return false;
    }
    return true;
  }
  /// Whether a limit on the number of jobs is among those that hold it.
  bool has_too_many_jobs(JobId job, int place) const {
    return std::ranges::any_of(demands_[demands_of_[job] + place].charges, [&](const Charge& charge) {
      return charge.counts_jobs && held_[charge.counter] + charge.amount > charge.most;
    });
  }
  /// Whether it could start if nothing else ran.
  bool could_allow(JobId id, int place) const;

 private:
  /// In thousandths, so that sums are exact.
  struct Charge {
    int counter;
    Milli amount;
    Milli most;  ///< `unlimited` where another limit overrides this one.
    bool counts_jobs;

    /// For an elastic job at that multiple of the size that it asks for.
    Milli amount_at(double scale) const {
      return counts_jobs ? amount : std::llround(static_cast<double>(amount) * scale);
    }
  };
  /// What the limits make of the jobs of one shape, association and QOS in one partition.
  struct Demands {
    std::vector<Charge> charges;
    SimTime max_time = never;
    std::string refusal;  ///< Whose limit they exceed on their own, if any.
  };
  class Collector;

  void on_submit(JobId id, Job& job) override;
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  Demands demands_in(PartitionId partition, const Job& job);
  void count(const Running& running, int sign);
  double scale_of(JobId job, Milli gpus) const;

  std::string_view name() const override { return name_; }
  LimitVerdict check(JobId job) const override;
  bool allows_size(JobId job, Milli gpus) const override;
  bool could_ever_allow(JobId job) const override;
  std::string most_allowed(JobId id) const override;
  int limit_key(JobId job) const override {
    return demands_[demands_of_[job]].charges.empty() ? 0 : demands_of_[job] + 1;
  }
  int place_count(JobId job) const { return static_cast<int>(partitions_.of(state_.job(job).shape).size()); }

  const RunState& state_;
  std::string_view name_;
  Partitions partitions_;
  std::map<std::string, QosRule, std::less<>> qos_;
  std::map<std::string, const ProjectRule*, std::less<>> projects_;

  std::map<std::tuple<const double*, NameId, NameId, NameId>, int> counters_;  ///< By limit, QOS, project and user.
  std::vector<Milli> held_;                                                    ///< By counter.
  std::map<std::tuple<ShapeId, NameId, NameId, NameId>, int> known_demands_;
  std::vector<Demands> demands_;  ///< Those of a job's partitions follow one another.
  std::vector<int> demands_of_;   ///< By job: the first.
  std::vector<int> charged_;      ///< By slot.
};

}  // namespace farm
