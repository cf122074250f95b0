#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/metrics/preemption_metrics.hpp"
#include "engine/model/job.hpp"
#include "engine/model/space.hpp"
#include "engine/simulation/listener.hpp"
#include "engine/simulation/progress.hpp"
#include "engine/simulation/queue.hpp"
#include "engine/workload/random.hpp"

namespace farm {

class Effect;
class Gate;
class Scenario;

enum class Phase : std::uint8_t { to_come, waiting, running, finished, killed, rejected, dropped };

struct JobState {
  SimTime ran{};   ///< Time on the GPUs, in stays that have ended.
  int handle = 0;  ///< In the queue while it waits; its slot while it runs.
  Phase phase = Phase::to_come;
};

/// A job's first start and its end; `never` until they happen.
struct Lifetime {
  SimTime start = never;
  SimTime end = never;
};

/// What a stopped job takes with it to its next start.
struct Leftover {
  SimTime done{};
  SimTime pause{};
  SimTime excused{};  ///< Time spent on restarts and lost work, which does not count against its time limit.
};

/// All that is true of a run at one moment. Observers and effects read it; policies see it through a View.
struct RunState {
  RunState(const Scenario& of_scenario, const Cluster& on_cluster, JobList jobs, Seed with_seed);
  RunState(const RunState&) = delete;
  RunState& operator=(const RunState&) = delete;
  ~RunState();

  /// False in `fill`.
  bool has_clock() const { return list.release != Release::one_by_one; }
  const Submission& job(JobId id) const { return list.jobs[id]; }
  JobId job_count() const { return static_cast<JobId>(list.jobs.size()); }
  const Shape& shape_of(JobId id) const { return shapes[job(id).shape]; }
  Leftover leftover(JobId id) const { return leftovers.empty() ? Leftover{} : leftovers[id]; }
  SimTime time_needed(JobId id) const {
    const Leftover left = leftover(id);
    return max_time(job(id).estimate - left.done, SimTime{1}) + left.pause;
  }
  /// All the time that a job that has ended spent off the GPUs.
  SimTime wait_of(JobId id) const { return lifetimes[id].end - job(id).arrival - states[id].ran; }

  const Scenario& scenario;
  const Cluster& cluster;  ///< In this replication's node order.
  std::span<const Shape> shapes;
  Seed seed;
  JobList list;

  SimTime now{};
  Space space;
  Queue queue;
  std::vector<JobState> states;
  std::vector<Lifetime> lifetimes;
  std::vector<Leftover> leftovers;  ///< Empty until some job is stopped.
  std::vector<Running> slots;       ///< An unused one has no job.
  std::vector<Progress> progress;   ///< By slot.
  JobId arrived = 0;                ///< How many jobs have come, rejected ones too.
  int running_count = 0;
  Milli allocated = 0;  ///< GPUs held by jobs.
  PreemptionTotals preemptions;

  std::vector<std::unique_ptr<Effect>> effects;
  std::vector<const Gate*> gates;  ///< Those of the effects.
  std::vector<Listener*> listeners;
  SimTime round{};  ///< The longest that the policy puts a decision off.
};

}  // namespace farm
