#pragma once

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <vector>

#include "engine/kernel/effect.hpp"
#include "engine/workload/distributions/estimates.hpp"

// Effects that change each job's estimate as it arrives.
namespace farm {

inline constexpr SimTime blind_estimate = std::chrono::hours{24};

/// Tells the policy nothing of a job's length.
class BlindEstimates final : public Effect {
 public:
  explicit BlindEstimates(const RunState& /*state*/) {}

 private:
  void on_submit(JobId /*id*/, Job& job) override { job.estimate = blind_estimate; }
};

class ExactEstimates final : public Effect {
 public:
  explicit ExactEstimates(const RunState& state) : state_(state) {}

 private:
  void on_submit(JobId id, Job& job) override { job.estimate = state_.job(id).duration; }

  const RunState& state_;
};

/// Multiplies each estimate by a log-uniform factor from 1 / `noise` to `noise`.
class NoisyEstimates final : public Effect {
 public:
  NoisyEstimates(const RunState& state, double noise) : factors_(state.job_count()) {
    Random random(state.seed, "estimate noise");
    // Last to first, since warm starts differ in length from one load to another.
    for (JobId job = state.job_count(); job-- > 0;) factors_[job] = std::pow(noise, 2 * random.uniform() - 1);
  }

 private:
  void on_submit(JobId id, Job& job) override { job.estimate = to_span(to_seconds(job.estimate) * factors_[id]); }

  std::vector<double> factors_;
};

/// Predicts the mean time that the last two like jobs to end held their GPUs, after Tsafrir, Etsion and Feitelson
/// (2007). Like jobs are the user's with the same request; failing that the user's, and failing that anyone's.
class HistoryEstimates final : public Effect {
 public:
  explicit HistoryEstimates(const RunState& state) : state_(state), by_user_(state.texts.names.users.size()) {}

 private:
  struct LastTwo {
    SimTime last{};
    SimTime before{};

    bool is_empty() const { return last == SimTime{}; }
    void add(SimTime time) { *this = {time, is_empty() ? time : last}; }
    SimTime mean() const { return (last + before) / 2; }
  };

  LastTwo& same_request(const Job& job) { return by_request_[std::int64_t{job.user} << 32 | job.shape]; }

  void on_submit(JobId /*id*/, Job& job) override {
    SimTime prediction = blind_estimate;
    for (const LastTwo* like : {&anyones_, &by_user_[job.user], &same_request(job)}) {
      if (!like->is_empty()) prediction = like->mean();
    }
    job.estimate = std::min(prediction, job.limit);
  }

  void on_stop(const Running& running, StopReason reason) override {
    const Job& job = state_.job(running.job);
    if (!is_final(reason)) return;
    for (LastTwo* like : {&anyones_, &by_user_[job.user], &same_request(job)}) {
      like->add(state_.states[running.job].ran);
    }
  }

  const RunState& state_;
  LastTwo anyones_;
  std::vector<LastTwo> by_user_;
  std::unordered_map<std::int64_t, LastTwo> by_request_;
};

}  // namespace farm
