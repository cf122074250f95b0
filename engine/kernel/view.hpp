#pragma once

#include <any>
#include <cstddef>
#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "engine/kernel/policy.hpp"
#include "engine/model/errors.hpp"
#include "engine/model/job.hpp"
#include "engine/model/random.hpp"

namespace farm {

enum class Phase : std::uint8_t { to_come, waiting, running, finished, killed, rejected, dropped, arriving };

struct JobState {
  SimTime ran{};   ///< Time on the GPUs, in attempts that have ended.
  int handle = 0;  ///< In the queue while it waits; its slot while it runs.
  int turn = 0;    ///< How many jobs arrived before it.
  Phase phase = Phase::to_come;
};

/// What a stopped job takes with it to its next start.
struct SavedProgress {
  Work done;
  SimTime pause{};         ///< To be spent on the GPUs before it works again.
  SimTime limit_credit{};  ///< Time spent on restarts and lost work, which does not count against its time limit.
};

/// The part of a run's state that a View is made from. `RunState` adds the rest.
struct SchedulerState {
  const Job& job(JobId id) const { return *reinterpret_cast<const Job*>(first_job + id * bytes_per_job); }
  JobId job_count() const { return static_cast<JobId>(states.size()); }
  const Shape& shape_of(JobId id) const { return shapes[job(id).shape]; }
  const Shape& shape_of(const Running& running) const { return shape(running.shape); }
  const Shape& shape(ShapeId id) const { return is_granted(id) ? granted_shapes[id - shapes.size()] : shapes[id]; }
  bool is_granted(ShapeId id) const { return static_cast<std::size_t>(id) >= shapes.size(); }
  /// The GPU-microseconds by which an attempt has so far held more than its job asks for.
  double extra_gpu_time_of(const Running& running) const {
    return static_cast<double>((now - running.start).count()) * to_gpus(running.gpus - shape_of(running.job).gpus());
  }
  SavedProgress saved_progress(JobId id) const { return saved.empty() ? SavedProgress{} : saved[id]; }
  /// How long a job that is not running is expected to hold GPUs once it starts; always positive.
  SimTime time_needed(JobId id) const {
    const SavedProgress left = saved_progress(id);
    return max_time(job(id).estimate - left.done.at_full_speed(), SimTime{1}) + left.pause;
  }
  /// What the run has published under that type, or null.
  template <class Fact>
  const Fact* find() const {
    for (const std::any& fact : published) {
      if (const auto* const* found = std::any_cast<const Fact*>(&fact)) return *found;
    }
    return nullptr;
  }

  const Cluster& cluster;  ///< In this replication's node order.
  std::span<const Shape> shapes;
  const JobTexts& texts;
  Seed seed;
  /// Each job is the front part of a larger record, whose type is not known here.
  const std::byte* first_job;
  std::size_t bytes_per_job;
  std::vector<JobState> states;

  SimTime now{};
  Space space{cluster, shapes};
  Queue queue{shapes};
  std::vector<SavedProgress> saved;    ///< By job; empty until some job is stopped.
  std::vector<Running> slots;          ///< An unused one has no job.
  std::deque<Shape> granted_shapes;    ///< Requests at other sizes, numbered after `shapes`.
  std::vector<double> extra_gpu_time;  ///< By job, of attempts that have ended; empty until some job changes size.
  int running_count = 0;
  int arrivals = 0;  ///< How many jobs have come, rejected ones too.
  JobId newest = no_job;

  std::vector<const Limit*> limits;  ///< Those of the effects.
  std::vector<std::any> published;   ///< Pointers to what a scheduler could look up or measure.
  Setup* setup = nullptr;            ///< Only while the policy is being made.
};

/// What a policy may know of its run. It cannot change the run, and leads to no run time and to no job that has yet to
/// arrive. A cheap handle, always up to date.
class View {
 public:
  explicit View(const SchedulerState& state) : state_(&state) {}

  SimTime now() const { return state_->now; }
  const Cluster& cluster() const { return state_->cluster; }
  const Space& space() const { return state_->space; }
  const Queue& queue() const { return state_->queue; }
  /// Every distinct request of the workload.
  std::span<const Shape> shapes() const { return state_->shapes; }
  const JobNames& names() const { return state_->texts.names; }

  /// How many jobs have arrived, and the last of them.
  int arrivals() const { return state_->arrivals; }
  JobId newest() const { return state_->newest; }
  /// Throws RunError unless the job has arrived, as do `column`, `shape_of` and `time_needed`.
  const Job& job(JobId id) const { return state_->job(arrived(id)); }
  /// The job's cell in one of its trace's `extra_columns`; empty if it came from no trace. Throws RunError if the trace
  /// kept no such column.
  std::string_view column(JobId id, std::string_view name) const { return state_->texts.column(job(id), name); }
  /// What the job asks for.
  const Shape& shape_of(JobId id) const { return state_->shape_of(arrived(id)); }
  /// What the job was granted.
  const Shape& shape_of(const Running& running) const { return state_->shape_of(running); }
  bool is_waiting(JobId id) const { return state_->states[id].phase == Phase::waiting; }
  bool is_running(JobId id) const { return state_->states[id].phase == Phase::running; }
  const Waiting& waiting(JobId id) const { return queue().at(state_->states[id].handle); }
  /// Valid until the next start.
  const Running& running(JobId id) const { return in_slot(state_->states[id].handle); }
  const Running& in_slot(int slot) const { return state_->slots[slot]; }
  int running_count() const { return state_->running_count; }
  template <class Visit>
  void for_each_running(Visit visit) const {
    for (const Running& running : state_->slots) {
      if (running.job != no_job) visit(running);
    }
  }

  /// How long the job has held GPUs so far.
  SimTime time_run(JobId id) const {
    return state_->states[id].ran + (is_running(id) ? now() - running(id).start : SimTime{});
  }
  /// The service that the job has had so far, at whatever sizes.
  double gpu_microseconds(JobId id) const {
    const double as_asked = static_cast<double>(time_run(id).count()) * to_gpus(shape_of(id).gpus());
    if (state_->extra_gpu_time.empty()) return as_asked;
    return as_asked + state_->extra_gpu_time[id] + (is_running(id) ? state_->extra_gpu_time_of(running(id)) : 0);
  }
  double gpu_seconds(JobId id) const { return gpu_microseconds(id) / 1e6; }
  /// How long a job that is not running is expected to hold GPUs once it starts; always positive.
  SimTime time_needed(JobId id) const { return state_->time_needed(arrived(id)); }

  /// A random stream of the policy's own, equal for all policies that name the same purpose.
  Random stream(std::string_view purpose) const { return {state_->seed, purpose}; }
  std::span<const Limit* const> limits() const { return state_->limits; }
  /// What the run has published under that type, such as its quotas or its topology; null if the run has none.
  template <class Fact>
  const Fact* find() const {
    return state_->find<Fact>();
  }

  /// Where a policy that is being made puts its requests. Throws RunError once it has been made.
  Setup& setup() const;
  void listen(Listener& listener) const { setup().listeners.push_back(&listener); }

 private:
  JobId arrived(JobId id) const {
    if (static_cast<std::size_t>(id) >= state_->states.size() || state_->states[id].phase == Phase::to_come) refuse(id);
    return id;
  }
  [[noreturn]] static void refuse(JobId id);

  const SchedulerState* state_;
};

}  // namespace farm
