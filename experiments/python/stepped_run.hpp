#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/run/run.hpp"
#include "experiments/python/session.hpp"
#include "experiments/spec/plan.hpp"

namespace farm::python {

using PlacementMaker = std::function<std::unique_ptr<policies::Placement>(const View&)>;

/// Makes the placement of that name, with its default options. Throws InputError if there is none.
PlacementMaker placement_named(const std::string& name, const policies::Registry& registry);

/// The one scenario of a spec, read once for any number of runs.
struct LoadedScenario {
  /// Throws InputError for a spec with several, or for a fill.
  LoadedScenario(policies::Registry parts, const std::string& spec, const std::vector<std::string>& overrides,
                 const std::string& folder);

  policies::Registry registry;
  experiments::Plan plan;
  Scenario scenario;
};

/// A run whose caller is the policy.
class SteppedRun {
 public:
  /// Summed over all jobs, up to the present.
  struct Totals {
    double waited = 0;  ///< In seconds, as is `ran`.
    double ran = 0;
    double slowdown = 0;  ///< Each second of waiting, over the job's run time or 10 s if that is longer.
  };

  /// Throws InputError for a replication that the scenario lacks.
  SteppedRun(std::shared_ptr<const LoadedScenario> loaded, std::int64_t replication, const std::string& placement,
             bool resizes, bool record_jobs);

  Session& session() const { return *session_; }
  const Totals& totals() const { return totals_; }
  /// These throw RunError after `finish`, or after the run has failed.
  bool advance();
  RunOutput finish();

 private:
  class Caller;
  void end_decision();

  std::shared_ptr<const LoadedScenario> loaded_;
  Session* session_ = nullptr;
  const RunState* state_ = nullptr;
  double slowdown_rate_ = 0;
  Totals totals_;
  bool is_open_ = true;
  bool is_deciding_ = false;
  std::optional<Run> run_;
};

}  // namespace farm::python
