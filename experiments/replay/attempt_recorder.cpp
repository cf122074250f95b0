#include "experiments/replay/attempt_recorder.hpp"

#include <fmt/format.h>

#include <bit>
#include <string>
#include <unordered_map>
#include <utility>

#include "engine/effects/grid/desktops.hpp"
#include "engine/kernel/run_state.hpp"

namespace farm::experiments {
namespace {

/// A log may give one id to several jobs, as Slurm does to a job that it requeues.
void number_repeated_ids(std::vector<analysis::Schedule::JobFacts>& jobs) {
  std::unordered_map<std::string, int> uses;
  for (const analysis::Schedule::JobFacts& job : jobs) uses.emplace(job.id, 0);
  if (uses.size() == jobs.size()) return;
  for (analysis::Schedule::JobFacts& job : jobs) {
    int& count = uses[job.id];
    if (++count == 1) continue;
    while (uses.contains(job.id + "#" + std::to_string(count))) ++count;
    job.id += "#" + std::to_string(count);
  }
}

double counted_cpus(Milli cpus, double if_uncounted) {
  return cpus == unlimited ? if_uncounted : static_cast<double>(cpus) / one_cpu;
}

/// A sum, since the order in which held jobs join the queue depends on the policy.
std::size_t workload_hash(const analysis::Schedule& schedule, Seed seed) {
  const std::hash<std::string> hash;
  std::size_t sum = hash(fmt::format("{} {} {}", seed.value, seed.replication, schedule.origin.value_or(0)));
  for (const auto& job : schedule.jobs) sum += hash(fmt::format("{} {} {}", job.id, job.devices, job.project));
  return sum;
}

}  // namespace

void AttemptRecorder::on_begin(const RunState& state) {
  state_ = &state;
  schedule_.has_owners = state.find<grid::Desktops>() != nullptr;
  outages_.emplace(state, std::bind_front(&AttemptRecorder::change_outage, this));
  attempt_of_job_.resize(state.job_count(), -1);
  schedule_.start = schedule_.window_start = schedule_.window_end = state.now.count();
  for (const auto& [first, count, id] : written_.stretches()) {
    const NodeType& type = state.cluster.types()[id];
    schedule_.nodes.push_back({first, count, type.gpus, counted_cpus(type.cpus, 0),
                               type.mig ? type.mig->compute_slices : 0, type.accelerator == Accelerator::npu,
                               type.model, type.cluster, type.pools});
  }
}

int AttemptRecorder::open_attempt(JobId job, std::span<const Piece> pieces) {
  const int attempt = static_cast<int>(schedule_.attempts.size());
  schedule_.attempts.push_back({.job = job, .from = state_->now.count()});
  for (const Piece& piece : with_written_numbers(pieces, state_->cluster)) {
    double cpus = counted_cpus(piece.cpus, 1);
    if (piece.whole || piece.devices == 0) {
      schedule_.holds.push_back({attempt, piece.node, piece.nodes, 0, piece.device_count, piece.share, cpus});
      continue;
    }
    for (std::uint64_t rest = piece.devices; rest != 0; rest &= rest + (rest & -rest)) {
      const int first = std::countr_zero(rest);
      schedule_.holds.push_back({attempt, piece.node, 1, piece.bank * devices_per_bank + first,
                                 std::countr_one(rest >> first), piece.share, std::exchange(cpus, 0)});
    }
  }
  return attempt;
}

void AttemptRecorder::on_start(const Running& running) {
  int& attempt = attempt_of_job_[running.job];
  if (attempt >= 0) schedule_.attempts[attempt].next_devices = to_gpus(running.gpus);
  attempt = open_attempt(running.job, running.allocation);
  schedule_.attempts[attempt].devices = to_gpus(running.gpus);
}

void AttemptRecorder::on_stop(const Running& running, StopReason reason) {
  analysis::Schedule::Attempt& attempt = schedule_.attempts[attempt_of_job_[running.job]];
  attempt.to = state_->now.count();
  attempt.preempted = reason == StopReason::preempted;
  attempt.resized = reason == StopReason::resized;
}

void AttemptRecorder::change_outage(const Piece& piece, Outages::Reason reason, bool begins) {
  if (begins) {
    attempt_of_outage_[Outages::place_of(piece)] = open_attempt(no_job, {&piece, 1});
    schedule_.attempts.back().outage = reason;
  } else {
    schedule_.attempts[attempt_of_outage_.extract(Outages::place_of(piece)).mapped()].to = state_->now.count();
  }
}

void AttemptRecorder::on_window_open(const RunState& state, SimTime /*end*/) {
  schedule_.window_start = state.now.count();
}

void AttemptRecorder::on_window_close(const RunState& state) { schedule_.window_end = state.now.count(); }

void AttemptRecorder::report(const RunState& state, RunOutput& /*output*/) {
  schedule_.end = state.now.count();
  for (const auto& [place, attempt] : attempt_of_outage_) schedule_.attempts[attempt].to = schedule_.end;
  for (JobId id = 0; id < state.job_count(); ++id) {
    const Submission& job = state.job(id);
    const Request& request = state.shape_of(id).request;
    const Phase phase = state.states[id].phase;
    schedule_.jobs.push_back({.id = state.id_of(id),
                              .project = state.texts.names.projects[job.project],
                              .pool = request.pool,
                              .type = job.type == JobType::training ? "training" : "inference",
                              .outcome = phase == Phase::rejected ? "rejected"
                                         : phase == Phase::killed ? "killed"
                                                                  : "finished",
                              .devices = to_gpus(request.gpus),
                              .cpus = counted_cpus(request.cpus, 0),
                              .is_npu = request.accelerator == Accelerator::npu,
                              .measured = job.measured && phase != Phase::rejected,
                              .arrival = job.arrival.count()});
  }
  schedule_.workload_hash = workload_hash(schedule_, state.seed);
  number_repeated_ids(schedule_.jobs);
}

}  // namespace farm::experiments
