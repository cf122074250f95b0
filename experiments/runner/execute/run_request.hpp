#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>

#include "engine/run/scenario.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/runner/store/run_key.hpp"
#include "policies/api/registry.hpp"

namespace farm::experiments {

/// A scenario, or a function that builds it when a run first needs it. Runs with the same pointer share one scenario.
using ScenarioSource = std::variant<const Scenario*, const std::function<Scenario()>*>;

/// Takes the place of `simulate`, and is called from any thread.
using RunFunction = std::function<RunOutput(const Scenario&, const PolicyFactory&, const RunOptions&)>;

/// What the replications of one experiment have in common. What it points to must outlive its runs.
struct Configuration {
  /// All that shapes its results, as "key = value" lines from `with_rules`. Equal settings share their stored runs.
  std::string settings;
  std::string label;  ///< Names it in messages.
  ScenarioSource scenario;
  const policies::ResolvedPolicy* policy = nullptr;
  std::uint64_t seed = 1;
  RunFunction run;  ///< Empty for an ordinary simulation.
};

/// One run that is wanted.
struct RunRequest {
  const Configuration* configuration = nullptr;
  int replication = 0;  ///< Or `RunKey::probe`, which has the random draws of replication 0.
  bool record_jobs = false;

  bool is_probe() const { return replication == RunKey::probe; }
  RunKey key() const { return {hash_of(configuration->settings), replication}; }
};

}  // namespace farm::experiments
