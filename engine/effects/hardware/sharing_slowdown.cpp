#include "engine/effects/hardware/sharing_slowdown.hpp"

#include <algorithm>

namespace farm {
namespace {

/// MIG instances do not: each has its own part of the device.
bool takes_turns(const Running& running) {
  return running.allocation.front().is_share() && running.allocation.front().slices == 0;
}

}  // namespace

SharingSlowdown::SharingSlowdown(const RunState& state, const ByClass<double>& slowdown)
    : state_(state), slowdown_(slowdown) {}

void SharingSlowdown::on_start(const Running& running) {
  if (!takes_turns(running)) return;
  sharers_.resize(state_.cluster.device_count());
  for (const Piece& piece : running.allocation) {
    std::vector<JobId>& jobs = sharers_[device_of(piece)];
    if (!jobs.empty() && jobs.back() == running.job) continue;
    affected_.insert(affected_.end(), jobs.begin(), jobs.end());
    jobs.push_back(running.job);
  }
}

void SharingSlowdown::on_stop(const Running& running, StopReason /*reason*/) {
  if (!takes_turns(running)) return;
  for (const Piece& piece : running.allocation) {
    std::vector<JobId>& jobs = sharers_[device_of(piece)];
    if (std::erase(jobs, running.job) > 0) affected_.insert(affected_.end(), jobs.begin(), jobs.end());
  }
}

void SharingSlowdown::settle(World& world) {
  std::sort(affected_.begin(), affected_.end());
  affected_.erase(std::unique(affected_.begin(), affected_.end()), affected_.end());
  for (const JobId job : affected_) {
    if (state_.states[job].phase == Phase::running) world.refresh_speed(job);
  }
  affected_.clear();
}

double SharingSlowdown::speed(const Running& running) const {
  if (!takes_turns(running)) return 1;
  std::size_t most = 1;
  for (const Piece& piece : running.allocation) most = std::max(most, sharers_[device_of(piece)].size());
  const std::string& job_class = state_.texts.names.classes[state_.job(running.job).job_class];
  return 1 / (1 + static_cast<double>(most - 1) * (slowdown_.of(job_class) - 1));
}

}  // namespace farm
