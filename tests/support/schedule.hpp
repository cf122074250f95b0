#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model/allocation.hpp"
#include "engine/run/scenario.hpp"
#include "engine/run/simulate.hpp"
#include "policies/api/registry.hpp"

// Runs of a few jobs written out in a test.
namespace farm::testing {

using namespace std::chrono_literals;

struct TestJob {
  SimTime arrival{};
  double gpus = 1;
  SimTime runtime = 100s;
  SimTime estimate{};  ///< The run time, if left out.
  SimTime limit = never;
  Request request;  ///< All but its GPUs.
  int priority = 0;
  JobType type = JobType::training;
  std::string user;
  std::string project;
  std::string qos;
  std::string job_class;
};

inline NodeGroup nodes(int count, int gpus, NodeType type = {}) {
  type.gpus = gpus;
  return {.count = count, .type = std::move(type)};
}

/// Settings that replay the jobs, which are in arrival order, at their own times.
ScenarioSettings replay_of(std::vector<NodeGroup> groups, const std::vector<TestJob>& jobs);

/// From parts joined by "+".
policies::PolicyChoice policy_named(std::string_view name);
PolicyFactory factory_of(const policies::PolicyChoice& choice);

/// What a run did. Each list has an entry a job.
struct Schedule {
  std::vector<double> starts;              ///< First starts in seconds; -1 if there was none.
  std::vector<double> ends;                ///< Likewise.
  std::vector<std::vector<NodeId>> nodes;  ///< The distinct nodes of the last start, in order.
  std::vector<Allocation> allocations;     ///< Of the last start.
  RunOutput output;
};

Schedule run(const ScenarioSettings& settings, const PolicyFactory& policy, Seed seed = {},
             std::vector<Observer*> observers = {});
Schedule run(const ScenarioSettings& settings, std::string_view policy, Seed seed = {});
Schedule run(std::vector<NodeGroup> groups, std::string_view policy, const std::vector<TestJob>& jobs);

}  // namespace farm::testing
