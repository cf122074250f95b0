#include "tests/support/invariants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "engine/kernel/run_state.hpp"

namespace farm::testing {

void InvariantChecker::on_begin(const RunState& state) {
  state_ = &state;
  nodes_.clear();
  for (NodeId node = 0; node < state.cluster.node_count(); ++node)
    nodes_.push_back({.type = state.cluster.type_of(node)});
  machine_ = oracle::Machine(nodes_);
  accounts_.assign(state.job_count(), {});
}

void InvariantChecker::on_arrival(JobId job) {
  require(state_->now == state_->job(job).arrival, "a job comes at its arrival time", job);
  move(job, Stage::to_come, Stage::waiting);
}

void InvariantChecker::on_start(const Running& running) {
  move(running.job, Stage::waiting, Stage::running);
  Account& account = accounts_[running.job];
  account.started = state_->now;
  account.place = oracle::place_of(running.allocation);
  check_request(running.job);
  machine_.take(account.place);
  require(!machine_.is_overdrawn(), "nothing is over-allocated", running.job);
}

void InvariantChecker::on_stop(const Running& running, StopReason reason) {
  const JobId id = running.job;
  move(id, Stage::running, is_final(reason) ? Stage::ended : Stage::waiting);
  Account& account = accounts_[id];
  machine_.give(account.place);
  account.ran += state_->now - account.started;
  account.was_stopped = account.was_stopped || !is_final(reason);

  const Submission& job = state_->job(id);
  const SimTime limit = job.limit + state_->saved_progress(id).limit_credit;
  require(account.ran <= limit, "no job runs past its limit", id);
  require(reason != StopReason::killed || account.ran == limit, "only its limit kills a job", id);
  if (speeds_ == Speeds::changing) return;
  require(account.was_stopped || account.ran <= job.duration, "a job ends when its work is done", id);
  require(reason != StopReason::finished || account.ran >= job.duration, "a job does all its work", id);
}

void InvariantChecker::on_withdraw(const Piece& piece) {
  machine_.take(oracle::place_of({piece}));
  require(!machine_.is_overdrawn(), "only free capacity is withdrawn");
}

void InvariantChecker::on_restore(const Piece& piece) { machine_.give(oracle::place_of({piece})); }

void InvariantChecker::on_advance(const RunState& state, SimTime until) {
  require(until >= state.now, "time does not run backwards");
  Milli total = 0;
  for (NodeId node = 0; node < machine_.node_count(); ++node) {
    const Milli gpus = machine_.free_gpus(node);
    total += gpus;
    const FreeNode& free = state.space.node(node);
    require(free.gpus == gpus, "the engine knows each node's free GPUs");
    if (gpus == 0 && state.space.idle_means_empty()) continue;
    require(free.cpus == machine_.node(node).cpus && free.memory == machine_.node(node).memory,
            "the engine knows each node's free CPUs and memory");
  }
  require(state.space.free_gpus() == total, "the engine knows the free GPUs in all");
}

void InvariantChecker::report(const RunState& state, RunOutput& /*output*/) {
  if (state.find<FillMode>() != nullptr) return;
  for (JobId job = 0; job < state.job_count(); ++job) {
    const bool is_rejected = state.states[job].phase == Phase::rejected;
    require(accounts_[job].stage == (is_rejected ? Stage::to_come : Stage::ended), "every job ends or is rejected",
            job);
    require(accounts_[job].ran == state.states[job].ran, "the engine knows each job's time on the GPUs", job);
  }
}

void InvariantChecker::require(bool holds, const char* rule, JobId job) const {
  if (holds) return;
  throw std::logic_error(fmt::format("broken at {} s{}: {}", to_seconds(state_->now),
                                     job < 0 ? "" : fmt::format(" by job {}", job), rule));
}

void InvariantChecker::move(JobId job, Stage from, Stage to) {
  require(accounts_[job].stage == from, "a job arrives, starts and stops in turn, and ends once", job);
  accounts_[job].stage = to;
}

void InvariantChecker::check_request(JobId job) const {
  const Request& request = state_->shape_of(job).request;
  const oracle::Place& place = accounts_[job].place;
  Request given;
  for (const oracle::Holding& holding : place) {
    const NodeType& type = nodes_[holding.node].type;
    require(type.cluster == nodes_[place.front().node].type.cluster, "no job spans two clusters", job);
    given.gpus += std::ssize(holding.devices) * holding.need.share;
    given.cpus += holding.need.cpus;
    given.memory += holding.need.memory;
    if (holding.devices.empty()) continue;
    const auto& models = request.models;
    require(holding.devices.back() < type.gpus, "a job's devices exist", job);
    require(models.empty() || std::count(models.begin(), models.end(), type.model) > 0, "a job gets its model", job);
    require(type.gpu_memory == unlimited || holding.need.gpu_memory >= request.gpu_memory, "a job gets its GPU memory",
            job);
  }
  require(given.gpus == request.gpus, "a job gets its GPUs", job);
  // Each piece's part is rounded down.
  const auto is_met = [&](std::int64_t got, std::int64_t asked) {
    return got <= asked && got + std::ssize(place) > asked;
  };
  require(is_met(given.cpus, request.cpus) && is_met(given.memory, request.memory), "a job gets its CPUs and memory",
          job);
}

Schedule run_checked(const ScenarioSettings& settings, const PolicyFactory& policy, Seed seed,
                     InvariantChecker::Speeds speeds) {
  InvariantChecker checker(speeds);
  return run(settings, policy, seed, {&checker});
}

}  // namespace farm::testing
