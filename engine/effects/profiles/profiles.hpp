#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "engine/effects/elastic/scaling.hpp"
#include "engine/effects/profiles/batch_menu.hpp"
#include "engine/effects/profiles/step_model.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

struct Trace;
struct WorkloadSettings;

/// Runs each job as its application's profile says. Its speed depends on its GPUs, their split over nodes, its batch
/// size and its epoch. A job whose run time is not the profile's has all its epochs stretched alike.
class Profiles final : public Effect, public SpeedModel {
 public:
  Profiles(RunState& state, const ProfileSettings& settings, const WorkloadSettings& workload);

  /// For a policy that is being made: jobs will pick the batch size with the most goodput, not the one asked for.
  void tune_batches(const Setup& /*of_policy*/) const { tunes_batches_ = true; }

  /// Likewise: a job that must learn its step times will begin with those of its class's finished jobs.
  void inherit_step_times(const Setup& /*of_policy*/) const { inherits_step_times_ = true; }

  /// An estimate at the gradient noise that the job last measured; 0 for a size that its profile does not cover.
  double speed(JobId job, TypeId type, int gpus, int nodes) const override {
    return speed(job, type, gpus, nodes, false);
  }
  /// The same, perhaps with no larger batch than the job asked for.
  double speed(JobId id, TypeId type, int gpus, int nodes, bool caps_batch) const;
  /// Changes whenever the job's estimates do.
  int revision(JobId job) const { return jobs_[job].revision; }
  SimTime restart_cost(JobId job) const override { return jobs_[job].application->restart; }
  std::pair<int, int> sizes(JobId id) const override;
  /// The progress that one second of the job's work stands for. Progress compares the jobs of an application.
  double progress_per_work(JobId job) const { return jobs_[job].progress_per_work; }
  /// As Optimus is told: the seconds of a step at the batch size asked for, on the fewest nodes, or 0 if not covered;
  /// and the steps after the current epoch.
  double step_seconds(JobId id, TypeId type, int gpus) const;
  double steps_left(JobId id) const;

 private:
  struct Training {
    const Application* application = nullptr;
    int asked_gpus = 1;
    int asked_batch = 0;
    double progress_per_work = 1;
    double length = 1;  ///< Its run time over the profile's.
    int epoch = 0;
    double noise = 0;
    int revision = 0;
    double speed = 1;
    SimTime next_look = never;
    TypeId type = 0;  ///< With the next two, of its current attempt.
    GpusPerNode placement;
    StepCurve curve;
    std::map<TypeId, StepModel> learned;
    std::map<std::array<int, 4>, BatchMenu> learned_menus;
  };

  void on_submit(JobId id, Job& job) override;
  SimTime prepare(const Running& running) override;
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_work_lost(const Running& running, Work /*lost*/) override { unsettled_.push_back(running.job); }
  void on_timer(World& world, std::int64_t tag) override;
  void settle(World& world) override;
  double speed(const Running& running) const override { return jobs_[running.job].speed; }

  bool covers(JobId id, TypeId type, int gpus) const;
  bool is_tuned(const Training& job) const { return tunes_batches_ && !job.application->is_rigid; }
  const StepCurve& curve(JobId id, TypeId type, int gpus, int nodes) const;
  /// The time for each sample on one GPU, at the most samples that it holds.
  double sample_seconds(JobId id, TypeId type) const;
  /// The least and the largest batch size that the job may use.
  std::pair<int, int> batch_range(const Training& job, int gpus, const StepCurve& curve, bool caps_batch) const;
  const BatchMenu& menu(JobId id, TypeId type, int gpus, int nodes, bool caps_batch) const;
  const BatchMenu& learned_menu(JobId id, TypeId type, int gpus, int nodes, bool caps_batch) const;
  /// Finds the job's epoch, batch size and speed.
  void pace(JobId id);
  static void learn(Training& job, const Batch& batch);
  /// Applies them, and sets a timer for the end of the epoch.
  void update(World& world, JobId id);

  const RunState& state_;
  const ProfileSettings& settings_;
  std::vector<const Trace*> traces_;  ///< By source.
  mutable std::vector<Training> jobs_;
  std::vector<JobId> unsettled_;                    ///< Started or rolled back since the last decision.
  std::map<std::array<int, 3>, double> run_times_;  ///< By class, GPUs and batch size.
  std::vector<std::vector<int>> most_gpus_;         ///< By class and type.
  mutable std::map<std::array<int, 4>, StepCurve> curves_;
  mutable std::map<std::array<int, 5>, BatchMenu> menus_;
  std::map<NameId, std::map<TypeId, StepModel>> learned_by_class_;
  mutable bool tunes_batches_ = false;
  mutable bool inherits_step_times_ = false;
};

/// The whole GPUs that a request counts as in a profile.
inline int profiled_gpus(const Request& request) { return std::max(request.devices(), 1); }

}  // namespace farm
