#pragma once

#include <functional>
#include <map>
#include <queue>
#include <utility>
#include <vector>

#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/kernel/effect.hpp"
#include "engine/kernel/job_source.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {

/// Lets each job of a trace arrive only once it is eligible: its hold is over, its reservation has begun, the jobs that
/// it depends on have started or ended in this run, and its array's throttle has room.
class HeldJobs final : public Effect, public JobSource {
 public:
  static constexpr int no_reservation = -1;

  static bool is_needed(const WorkloadSettings& settings);
  HeldJobs(const RunState& state, const Trace& trace, const TenantRules& rules);

  /// When a job was submitted, which may be before it arrived.
  SimTime submitted(JobId job) const { return submitted_[job]; }
  /// Equal for the tasks of one array; 0 for none.
  int array_of(JobId job) const { return terms_of(job).array; }
  /// A place in `TenantRules::reservations`.
  int reservation_of(JobId job) const { return reservations_[terms_of(job).reservation]; }

 private:
  /// A job that waits for another.
  struct Dependant {
    JobId job;
    const Dependency* dependency;
  };
  struct Hold {
    SimTime until{};
    int dependencies = 0;  ///< Not yet met. All its alternatives count as one.
    bool awaits_alternative = false;
  };
  struct Throttle {
    int room = 0;
    std::queue<JobId> tasks;
  };
  using Release = std::pair<SimTime, JobId>;

  Arrival next(const RunState& state) override;
  void on_start(const Running& running) override { meet(running.job, Dependency::after_start); }
  void on_stop(const Running& running, StopReason reason) override;

  JobTerms terms_of(JobId job) const;
  void add_dependencies();
  void meet(JobId job, Dependency::Kind kind);
  void end(JobId job);
  void pass_to_throttle(JobId job);
  void release(JobId job) { released_.emplace(max_time(holds_[job].until, state_.now), job); }

  const RunState& state_;
  const Trace& trace_;
  std::vector<int> reservations_;  ///< By the trace's number.
  std::vector<SimTime> submitted_;
  std::vector<Hold> holds_;
  std::multimap<std::pair<JobId, Dependency::Kind>, Dependant> dependants_;
  std::map<int, Throttle> throttles_;  ///< By array.
  std::vector<JobId> plain_;           ///< The jobs that nothing holds and that have yet to come, last first.
  std::priority_queue<Release, std::vector<Release>, std::greater<>> released_;
  JobId offered_ = no_job;
};

}  // namespace farm
