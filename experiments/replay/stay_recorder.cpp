#include "experiments/replay/stay_recorder.hpp"

#include <bit>
#include <string>
#include <unordered_map>

#include "engine/simulation/node_order.hpp"
#include "engine/simulation/run_state.hpp"
#include "engine/simulation/scenario.hpp"

namespace farm::experiments {
namespace {

/// A log may give one id to several jobs, as Slurm does to a job that it requeues.
void number_repeated_ids(std::vector<analysis::Schedule::Job>& jobs) {
  std::unordered_map<std::string, int> uses;
  for (const analysis::Schedule::Job& job : jobs) uses.emplace(job.id, 0);
  if (uses.size() == jobs.size()) return;
  for (analysis::Schedule::Job& job : jobs) {
    int& count = uses[job.id];
    if (++count == 1) continue;
    while (uses.contains(job.id + "#" + std::to_string(count))) ++count;
    job.id += "#" + std::to_string(count);
  }
}

}  // namespace

void StayRecorder::on_begin(const RunState& state) {
  state_ = &state;
  schedule_.has_owners = state.scenario.settings().grid != nullptr;
  stay_of_job_.resize(state.job_count());
  schedule_.start = schedule_.window_start = schedule_.window_end = state.now.count();
  for (const auto& [first, count, id] : state.scenario.cluster().stretches()) {
    const NodeType& type = state.cluster.types()[id];
    schedule_.nodes.push_back(
        {first, count, type.gpus, type.accelerator == Accelerator::npu, type.model, type.cluster, type.pools});
  }
}

int StayRecorder::open_stay(JobId job, std::span<const Piece> pieces) {
  const int stay = static_cast<int>(schedule_.stays.size());
  schedule_.stays.push_back({.job = job, .from = state_->now.count()});
  for (const Piece& piece : with_written_numbers(pieces, state_->cluster)) {
    if (piece.whole || piece.devices == 0) {
      schedule_.holds.push_back({stay, piece.node, piece.nodes, 0, piece.device_count, piece.share});
      continue;
    }
    for (std::uint64_t rest = piece.devices; rest != 0; rest &= rest + (rest & -rest)) {
      const int first = std::countr_zero(rest);
      schedule_.holds.push_back(
          {stay, piece.node, 1, piece.bank * devices_per_bank + first, std::countr_one(rest >> first), piece.share});
    }
  }
  return stay;
}

void StayRecorder::on_start(const Running& running) {
  stay_of_job_[running.job] = open_stay(running.job, running.allocation);
}

void StayRecorder::on_stop(const Running& running, StopReason reason) {
  analysis::Schedule::Stay& stay = schedule_.stays[stay_of_job_[running.job]];
  stay.to = state_->now.count();
  stay.preempted = reason == StopReason::preempted;
}

void StayRecorder::on_withdraw(const Piece& piece) {
  outages_.emplace(place_of(piece), open_stay(no_job, {&piece, 1}));
}

void StayRecorder::on_restore(const Piece& piece) {
  schedule_.stays[outages_.extract(place_of(piece)).mapped()].to = state_->now.count();
}

void StayRecorder::on_window_open(const RunState& state, SimTime /*end*/) {
  schedule_.window_start = state.now.count();
}

void StayRecorder::on_window_close(const RunState& state) { schedule_.window_end = state.now.count(); }

void StayRecorder::report(const RunState& state, RunOutput& /*output*/) {
  schedule_.end = state.now.count();
  for (const auto& [place, stay] : outages_) schedule_.stays[stay].to = schedule_.end;
  const Workload& workload = state.scenario.workload();
  for (JobId id = 0; id < state.job_count(); ++id) {
    const Submission& job = state.job(id);
    const Request& request = state.shape_of(id).request;
    const Phase phase = state.states[id].phase;
    schedule_.jobs.push_back({.id = workload.id_of(job, id),
                              .project = workload.names().projects[job.project],
                              .pool = request.pool,
                              .type = job.type == JobType::training ? "training" : "inference",
                              .outcome = phase == Phase::rejected ? "rejected"
                                         : phase == Phase::killed ? "killed"
                                                                  : "finished",
                              .devices = to_gpus(request.gpus),
                              .is_npu = request.accelerator == Accelerator::npu,
                              .measured = job.measured && phase != Phase::rejected,
                              .arrival = job.arrival.count()});
  }
  number_repeated_ids(schedule_.jobs);
}

}  // namespace farm::experiments
