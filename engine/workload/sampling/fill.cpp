#include "engine/workload/sampling/fill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/model/errors.hpp"

namespace farm {

Fill::Fill(const WorkloadSettings& settings, Catalog& catalog) {
  if (settings.trace) {
    catalog.count(trace_.emplace(settings.trace, settings, "workload.trace", catalog).uses(), 1);
  } else {
    std::vector<double> shares;
    for (const Mix::Member& member : mix_.emplace(settings, catalog).members) shares.push_back(member.share);
    member_ = Chooser(shares);
  }
  double mean_gpus = 0;
  for (const Shape& shape : catalog.shapes) {
    gpus_.push_back(shape.request.accelerator == catalog.loaded ? shape.gpus() : 0);
    mean_gpus += shape.job_share * to_gpus(gpus_.back());
  }
  if (mean_gpus == 0) {
    throw InputError("no job asks for a GPU, so the cluster would never fill",
                     {.key = settings.trace ? "workload.trace" : "workload.mix", .advice = "check the jobs' gpus"});
  }
  const double gpus = gpus_wanted(settings.load.value_or(1), settings, catalog);
  if (gpus / mean_gpus > most_jobs) {
    throw InputError(fmt::format("this takes about {:.3g} jobs, and the limit is {}", gpus / mean_gpus, most_jobs),
                     {.key = "workload.load", .advice = "lower it"});
  }
  wanted_ = std::llround(gpus * one_gpu);
  expected_jobs_ = std::max<std::int64_t>(std::llround(gpus / mean_gpus), trace_ ? trace_->size() : 1);
}

Submission Fill::draw_one(Random& random) const {
  if (trace_) return (*trace_)[static_cast<std::int32_t>(random.below(trace_->size()))];
  const Mix::Member& member = mix_->members[member_.draw(random)];
  Submission job = member.population->draw(random);
  job.source = member.place;
  return job;
}

JobList Fill::draw(Seed seed) const {
  Random random(seed, "fill");
  JobList list;
  std::vector<Submission>& jobs = list.jobs;
  jobs.reserve(expected_jobs_ + expected_jobs_ / 8);
  Milli total = 0;
  for (std::int32_t index = 0; trace_ && index < trace_->size(); ++index) {
    total += gpus_[jobs.emplace_back((*trace_)[index]).shape];
  }
  random.shuffle(std::span(jobs));
  if (total >= wanted_) {
    // The order is random, so dropping from the end drops random jobs.
    for (; total > wanted_; jobs.pop_back()) total -= gpus_[jobs.back().shape];
  } else {
    // The study tests a job's demand on one device, so the last job may pass the load.
    for (Submission job = draw_one(random); total + std::min(gpus_[job.shape], one_gpu) <= wanted_;
         job = draw_one(random)) {
      total += gpus_[jobs.emplace_back(job).shape];
    }
  }
  for (Submission& job : jobs) {
    job.arrival = SimTime{0};
    job.duration = std::max(job.duration, SimTime{1});
    if (job.estimate == SimTime{0}) job.estimate = job.duration;
  }
  return list;
}

}  // namespace farm
