#pragma once

#include <atomic>
#include <vector>

#include "engine/kernel/policy.hpp"
#include "engine/model/job_list.hpp"
#include "engine/model/random.hpp"

namespace farm {

class JobSource;
class Observer;
class Scenario;

/// Raised whenever the same settings and seed can give another result, so that stored runs are not mixed with new ones.
inline constexpr int rules_version = 3;

struct RunOptions {
  Seed seed;
  bool record_jobs = false;
  const std::atomic<bool>* cancel = nullptr;  ///< Once true, the run soon throws Cancelled.
  std::vector<Observer*> observers;           ///< Hear the run beside the usual meters.
  bool observers_ignore_nodes = false;        ///< Lets a flat pool be simulated as a count; see `Setup`.
  JobSource* source = nullptr;                ///< Without one, jobs come at their own arrival times.
};

/// One run: a pure function of the scenario, the policy and the seed. Throws RunError if it cannot finish.
RunOutput simulate(const Scenario& scenario, const PolicyFactory& make_policy, const RunOptions& options);

/// The same on the given jobs, whose shapes are the scenario's.
RunOutput simulate(const Scenario& scenario, JobList jobs, const PolicyFactory& make_policy, const RunOptions& options);

}  // namespace farm
