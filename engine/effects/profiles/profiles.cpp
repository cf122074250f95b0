#include "engine/effects/profiles/profiles.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "engine/model/errors.hpp"
#include "engine/workload/distributions/estimates.hpp"
#include "engine/workload/inputs/settings.hpp"

namespace farm {

Profiles::Profiles(RunState& state, const ProfileSettings& settings, const WorkloadSettings& workload)
    : state_(state), settings_(settings), jobs_(state.job_count()), most_gpus_(state.texts.names.classes.size()) {
  if (workload.trace) traces_.push_back(workload.trace.get());
  for (const MixEntry& entry : workload.mix) traces_.push_back(entry.source.trace.get());
  for (const auto& [name, application] : settings.applications) {
    const auto job_class = state.texts.names.classes.find(name);
    if (!job_class) continue;
    for (const NodeType& type : state.cluster.types()) {
      int most = 0;
      if (type.gpus > 0) {
        const StepTimes& times = application.times_on(type);
        most = std::min(times.most_gpus(), application.largest_batch() / times.curve({1}).least_samples());
      }
      most_gpus_[*job_class].push_back(most);
    }
  }
  if (settings.length_spread == 1) return;
  Random random(state.seed, "training lengths");
  for (JobId id = state.job_count(); id-- > 0;) {
    SimTime& duration = state.jobs[id].duration;
    duration = to_span(to_seconds(duration) * std::pow(settings.length_spread, 2 * random.uniform() - 1));
  }
}

void Profiles::on_submit(JobId id, Job& job) {
  Training& training = jobs_[id];
  const Application& application = settings_.applications.at(state_.texts.names.classes[job.job_class]);
  const int gpus = profiled_gpus(state_.shape_of(id).request);
  int batch = job.row >= 0 ? traces_[job.source]->batch_size(job.row) : 0;
  if (batch == 0) batch = application.least_batch(gpus, application.times_on(settings_.reference).curve({1}));
  const auto [run_time, is_new] = run_times_.try_emplace({job.job_class, gpus, batch});
  if (is_new) run_time->second = application.run_time(settings_.reference, gpus, batch);

  training.application = &application;
  training.learned = learned_by_class_[job.job_class];
  training.asked_gpus = gpus;
  training.asked_batch = batch;
  training.progress_per_work = application.epoch_ends.back() / run_time->second;
  training.length = to_seconds(state_.job(id).duration) / run_time->second;
  training.noise = application.noise(0, is_tuned(training) ? application.initial_batch() : batch);
}

bool Profiles::covers(JobId id, TypeId type, int gpus) const {
  const Training& job = jobs_[id];
  const int most = most_gpus_[state_.job(id).job_class][type];
  if (gpus == job.asked_gpus) return most > 0;
  return !job.application->is_rigid && gpus <= most;
}

std::pair<int, int> Profiles::sizes(JobId id) const {
  const int asked = state_.shape_of(id).request.devices();
  if (jobs_[id].application->is_rigid) return {asked, asked};
  return {0, std::max(asked, std::ranges::max(most_gpus_[state_.job(id).job_class]))};
}

const StepCurve& Profiles::curve(JobId id, TypeId type, int gpus, int nodes) const {
  const auto [entry, is_new] = curves_.try_emplace({state_.job(id).job_class, type, gpus, nodes});
  const NodeType& node = state_.cluster.types()[type];
  if (is_new) entry->second = jobs_[id].application->times_on(node).curve(lay_out(gpus, node.gpus, nodes));
  return entry->second;
}

double Profiles::sample_seconds(JobId id, TypeId type) const {
  const StepCurve& alone = curve(id, type, 1, 1);
  return alone.at(alone.most_samples()).step / alone.most_samples();
}

std::pair<int, int> Profiles::batch_range(const Training& job, int gpus, const StepCurve& curve,
                                          bool caps_batch) const {
  if (!is_tuned(job)) return {job.asked_batch, job.asked_batch};
  return {job.application->least_batch(gpus, curve), caps_batch ? job.asked_batch : job.application->largest_batch()};
}

const BatchMenu& Profiles::menu(JobId id, TypeId type, int gpus, int nodes, bool caps_batch) const {
  const Training& job = jobs_[id];
  if (!job.learned.empty()) return learned_menu(id, type, gpus, nodes, caps_batch);
  const std::array key{state_.job(id).job_class, type, gpus, nodes, is_tuned(job) && !caps_batch ? 0 : job.asked_batch};
  if (const auto known = menus_.find(key); known != menus_.end()) return known->second;
  const StepCurve& times = curve(id, type, gpus, nodes);
  const auto [least, most] = batch_range(job, gpus, times, caps_batch);
  const auto time_of = [&](int samples) { return times.at(samples); };
  return menus_.try_emplace(key, *job.application, gpus, times, least, most, time_of).first->second;
}

// A type that the job has not run on borrows another's model, scaled by their measured speeds on one GPU, as in Sia.
const BatchMenu& Profiles::learned_menu(JobId id, TypeId type, int gpus, int nodes, bool caps_batch) const {
  Training& job = jobs_[id];
  const std::array key{type, gpus, nodes, caps_batch ? 1 : 0};
  if (const auto known = job.learned_menus.find(key); known != job.learned_menus.end()) return known->second;
  const auto source = job.learned.contains(type) ? job.learned.find(type) : job.learned.begin();
  const double scale = sample_seconds(id, type) / sample_seconds(id, source->first);
  const auto time_of = [&](int samples) {
    const StepTime time = source->second.predict(nodes, gpus, samples);
    return StepTime{time.step * scale, time.sync * scale};
  };
  const StepCurve& times = curve(id, type, gpus, nodes);
  const auto [least, most] = batch_range(job, gpus, times, caps_batch);
  return job.learned_menus.try_emplace(key, *job.application, gpus, times, least, most, time_of).first->second;
}

double Profiles::speed(JobId id, TypeId type, int gpus, int nodes, bool caps_batch) const {
  if (!covers(id, type, gpus)) return 0;
  const Training& job = jobs_[id];
  // With nothing learned yet, a job expects every GPU to add as much as the first.
  const bool is_blind = settings_.learns_speeds && job.learned.empty() && is_tuned(job);
  const double rate = is_blind ? gpus * menu(id, type, 1, 1, caps_batch).best(job.noise).rate
                               : menu(id, type, gpus, nodes, caps_batch).best(job.noise).rate;
  return rate / job.progress_per_work;
}

double Profiles::step_seconds(JobId id, TypeId type, int gpus) const {
  if (!covers(id, type, gpus)) return 0;
  const Training& job = jobs_[id];
  const StepCurve& times = curve(id, type, gpus, 0);
  if (gpus > job.asked_gpus && gpus * times.least_samples() > job.asked_batch) return 0;
  const Batch batch = job.application->split(job.asked_batch, gpus, times);
  return times.at(batch.samples).with_passes(batch.passes) * job.application->slowdown;
}

double Profiles::steps_left(JobId id) const {
  const Training& job = jobs_[id];
  const auto steps_by = [&](int epoch) { return job.application->epoch_at(epoch, job.asked_batch).steps; };
  return std::max(job.length * (steps_by(job.application->epochs() - 1) - steps_by(job.epoch)), 1.0);
}

SimTime Profiles::prepare(const Running& running) {
  const bool is_first =
      state_.states[running.job].ran == SimTime{} && state_.saved_progress(running.job).pause == SimTime{};
  return is_first ? restart_cost(running.job) : SimTime{};
}

void Profiles::on_start(const Running& running) {
  Training& job = jobs_[running.job];
  if (running.gpus == 0) return;
  const std::vector<NodeGpus> nodes = nodes_of(running.allocation);
  job.placement.clear();
  for (const NodeGpus& node : nodes) job.placement.push_back(node.gpus);
  const int gpus = std::accumulate(job.placement.begin(), job.placement.end(), 0);
  const auto [least, most] = sizes(running.job);
  if (state_.shape_of(running.job).request.is_elastic() && (gpus < least || gpus > most)) {
    throw RunError(fmt::format("the policy gave job {} {} GPUs, but its profile allows {} to {}",
                               state_.id_of(running.job), gpus, std::max(least, 1), most));
  }
  // On mixed GPUs, all wait for the slowest.
  const auto slowness = [&](const NodeGpus& node) {
    return sample_seconds(running.job, state_.cluster.type_id(node.node));
  };
  job.type = state_.cluster.type_id(std::ranges::max(nodes, {}, slowness).node);
  job.curve = job.application->times_on(state_.cluster.types()[job.type]).curve(job.placement);
  unsettled_.push_back(running.job);
}

void Profiles::on_stop(const Running& running, StopReason reason) {
  Training& job = jobs_[running.job];
  job.next_look = never;
  job.curve = {};
  if (!is_final(reason)) return;
  for (const auto& [type, model] : job.learned) {
    if (inherits_step_times_) learned_by_class_[state_.job(running.job).job_class][type].absorb(model);
  }
  job.learned.clear();
  job.learned_menus.clear();
}

void Profiles::pace(JobId id) {
  Training& job = jobs_[id];
  const Application& application = *job.application;
  const double progress = to_seconds(state_.work_done(id) + least_work * 2) * job.progress_per_work / job.length;
  const auto& ends = application.epoch_ends;
  job.epoch = static_cast<int>(std::upper_bound(ends.begin(), ends.end() - 1, progress) - ends.begin());

  const int gpus = std::accumulate(job.placement.begin(), job.placement.end(), 0);
  const auto nodes = static_cast<int>(job.placement.size());
  Batch batch = application.split(batch_range(job, gpus, job.curve, false).first, gpus, job.curve);
  if (settings_.learns_speeds && is_tuned(job) && !job.learned.contains(job.type)) learn(job, batch);
  // The noise that a job measures depends on its batch size, so it picks again once it has measured.
  for (int pick = 0; pick < 2 && is_tuned(job); ++pick) {
    batch = menu(id, job.type, gpus, nodes, false).best(job.noise).batch;
    job.noise = application.noise(job.epoch, batch.size());
    if (settings_.learns_speeds) learn(job, batch);
  }
  job.noise = application.noise(job.epoch, batch.size());
  const double seconds = job.curve.at(batch.samples).with_passes(batch.passes) * application.slowdown;
  job.speed = application.gain(job.noise, batch.size()) / seconds / job.progress_per_work;
  ++job.revision;
}

void Profiles::learn(Training& job, const Batch& batch) {
  const auto nodes = static_cast<int>(job.placement.size());
  if (job.learned[job.type].observe(nodes, batch.gpus, batch.samples, job.curve.at(batch.samples))) {
    job.learned_menus.clear();
  }
}

void Profiles::update(World& world, JobId id) {
  pace(id);
  world.refresh_speed(id);
  Training& job = jobs_[id];
  job.next_look = never;
  if (job.epoch + 1 == job.application->epochs()) return;
  const Progress progress = state_.progress_of(id);
  const Work end{from_seconds(job.application->epoch_ends[job.epoch] * job.length / job.progress_per_work)};
  // Another effect may have brought the job to a halt, for a time that is not known here.
  const SimTime wait =
      progress.speed() > 0 ? (end - progress.done()).time_at(progress.speed()) : std::chrono::minutes{1};
  job.next_look = state_.now + progress.pause() + max_time(wait, SimTime{1});
  world.set_timer(*this, job.next_look, id);
}

void Profiles::on_timer(World& world, std::int64_t tag) {
  const auto id = static_cast<JobId>(tag);
  if (jobs_[id].next_look == state_.now) update(world, id);
}

void Profiles::settle(World& world) {
  for (const JobId id : unsettled_) {
    if (state_.states[id].phase == Phase::running && !jobs_[id].placement.empty()) update(world, id);
  }
  unsettled_.clear();
}

}  // namespace farm
