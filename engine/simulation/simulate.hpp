#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "engine/metrics/run_output.hpp"
#include "engine/model/job.hpp"
#include "engine/workload/random.hpp"

namespace farm {

class Observer;
class Policy;
class Scenario;
class View;

/// Raised whenever the same settings and seed can give another result, so that stored runs are not mixed with new ones.
inline constexpr int rules_version = 3;

/// Makes a fresh policy for one run. The view outlives the policy. Called from many threads at once.
using PolicyFactory = std::function<std::unique_ptr<Policy>(const View&)>;

struct RunOptions {
  Seed seed;
  bool record_jobs = false;
  const std::atomic<bool>* cancel = nullptr;  ///< Once true, the run soon throws Cancelled.
  std::vector<Observer*> observers;           ///< Hear the run beside the usual metrics.
};

/// One run: a pure function of the scenario, the policy and the seed. Throws RunError if it cannot finish.
RunOutput simulate(const Scenario& scenario, const PolicyFactory& make_policy, const RunOptions& options);

/// The same on the given jobs, whose shapes are the scenario's.
RunOutput simulate(const Scenario& scenario, JobList jobs, const PolicyFactory& make_policy, const RunOptions& options);

}  // namespace farm
