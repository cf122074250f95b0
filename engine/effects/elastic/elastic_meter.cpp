#include "engine/effects/elastic/elastic_meter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace farm {
namespace elastic_metric {

constexpr Quantity ftf_mean{"ftf_mean",
                            "ratio",
                            Better::lower,
                            "Mean finish-time fairness: completion time over that on a private, equal share",
                            {.words = "mean finish-time fairness"}};
constexpr Quantity ftf_max{
    "ftf_max", "ratio", Better::lower, "The worst finish-time fairness", {.words = "worst finish-time fairness"}};
constexpr Quantity ftf_unfair{"ftf_unfair",
                              "share",
                              Better::lower,
                              "Share of measured jobs whose finish-time fairness is above 1",
                              {.words = "share treated unfairly"}};
constexpr Quantity resizes{"resizes", "resizes", Better::neither,
                           "Times that a measured job was given other GPUs while it ran"};
constexpr Quantity gpu_hours{"gpu_hours_per_job",
                             "GPU-hours",
                             Better::lower,
                             "Mean GPU time that a measured job held",
                             {.words = "GPU time a job"}};

}  // namespace elastic_metric

std::vector<const Quantity*> ElasticMeter::metrics() {
  using namespace elastic_metric;
  return {&ftf_mean, &ftf_max, &ftf_unfair, &resizes, &gpu_hours};
}

void ElasticMeter::on_arrival(JobId job) {
  job_time_at_arrival_[job] = job_time_;
  present_ += int{state_.shape_of(job).gpus() > 0};
}

void ElasticMeter::on_advance(const RunState& state, SimTime until) {
  job_time_ += present_ * to_seconds(until - state.now);
}

void ElasticMeter::on_stop(const Running& running, StopReason reason) {
  const JobId id = running.job;
  const Submission& job = state_.job(id);
  if (running.gpus == 0) return;
  present_ -= int{is_final(reason)};
  resizes_ += int{job.measured && reason == StopReason::resized};
  if (!is_final(reason) || !job.measured) return;

  const double life = to_seconds(state_.now - job.arrival);
  const double jobs = std::max(1.0, (job_time_ - job_time_at_arrival_[id]) / life);
  const Work work = reason == StopReason::killed ? std::max(state_.progress_of(id).done(), least_work) : job.work();
  const double private_time = to_seconds(work) / private_speed(id, jobs);
  constexpr double rounding = 1e-5;  // In seconds: the clock has ticks.
  ++ended_;
  unfair_ += int{life > private_time + rounding};
  fairness_ += life / private_time;
  worst_ = std::max(worst_, life / private_time);
  gpu_seconds_ += View(state_).gpu_seconds(id);
}

double ElasticMeter::private_speed(JobId job, double jobs) const {
  const Shape& shape = state_.shape_of(job);
  double best = private_speed(job, jobs, shape.request.devices());
  if (!shape.request.is_elastic()) return best;
  double share = 0;
  for (const TypeId type : shape.eligible) {
    share += state_.cluster.count_of(type) / jobs * state_.cluster.types()[type].gpus;
  }
  for (const double near : {std::floor(share), std::ceil(share)}) {
    const int gpus = std::clamp(static_cast<int>(near), scaling_.least_gpus(job), scaling_.most_gpus(job));
    best = std::max(best, private_speed(job, jobs, gpus));
  }
  return best;
}

double ElasticMeter::private_speed(JobId job, double jobs, int gpus) const {
  const Shape& shape = state_.shape_of(job);
  const double held = shape.request.is_elastic() ? gpus : to_gpus(shape.gpus());
  double time = 0;
  double work = 0;
  for (const TypeId type : shape.eligible) {
    const double speed = scaling_.speed(job, type, gpus);
    if (speed == 0) continue;
    const double part = state_.cluster.count_of(type) / (jobs * held) * state_.cluster.types()[type].gpus;
    time += part;
    work += part * speed;
  }
  return work / std::max(time, 1.0);
}

void ElasticMeter::report(const RunState& /*state*/, RunOutput& output) {
  using namespace elastic_metric;
  const auto count = static_cast<double>(ended_);
  output.add(ftf_mean, fairness_ / count);
  output.add(ftf_max, ended_ > 0 ? worst_ : std::numeric_limits<double>::quiet_NaN());
  output.add(ftf_unfair, static_cast<double>(unfair_) / count);
  output.add(resizes, static_cast<double>(resizes_));
  output.add(gpu_hours, gpu_seconds_ / 3600 / count);
}

}  // namespace farm
