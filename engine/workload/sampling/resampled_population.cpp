#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "engine/workload/distributions/require.hpp"
#include "engine/workload/distributions/sampler.hpp"
#include "engine/workload/inputs/trace_jobs.hpp"
#include "engine/workload/sampling/population.hpp"

namespace farm {
namespace {

/// The circular block bootstrap (Politis and Romano, 1992): the trace's end is joined to its start, and blocks of equal
/// length begin anywhere on that circle, so every job is equally likely. Times are in the trace's mean gaps, which
/// makes the circle as long as the trace has jobs.
class BlockStream final : public JobStream {
 public:
  BlockStream(const TraceJobs& jobs, const std::vector<double>& times, double block, Random random)
      : jobs_(jobs), times_(times), block_(block), random_(random) {
    open_block();
  }

  void next(JobBatch& batch) override {
    for (int i = 0; i < JobBatch::size; ++i) batch.times[i] = next_job(batch.jobs[i]);
  }

 private:
  double next_job(Submission& job) {
    for (;;) {
      if (index_ == jobs_.size()) {
        index_ = 0;
        start_ -= jobs_.size();
      }
      if (times_[index_] - start_ < block_) break;
      elapsed_ += block_;
      open_block();
    }
    jobs_.copy(index_, job);
    return elapsed_ + (times_[index_++] - start_);
  }

  void open_block() {
    start_ = random_.uniform() * jobs_.size();
    index_ = static_cast<std::int32_t>(std::lower_bound(times_.begin(), times_.end(), start_) - times_.begin());
  }

  const TraceJobs& jobs_;
  const std::vector<double>& times_;
  double block_;
  Random random_;
  double elapsed_ = 0;
  double start_ = 0;
  std::int32_t index_ = 0;
};

class ResampledPopulation final : public Population {
 public:
  ResampledPopulation(const MixEntry& entry, const WorkloadSettings& settings, const std::string& key, Catalog& catalog)
      : name_(entry.name), jobs_(entry.source.trace, settings, key + ".trace", catalog) {
    if (settings.mode == Mode::fill) return;
    require_positive(to_seconds(entry.source.block), key + ".block");
    const double span = to_seconds(jobs_.arrival(jobs_.size() - 1) - jobs_.arrival(0));
    if (span == 0) {
      throw InputError("all jobs of the trace arrive at once, so it has no arrivals to resample",
                       {.key = key + ".trace", .advice = "run it as workload.trace, with mode batch"});
    }
    const double mean_gap = span / (jobs_.size() - 1);
    block_ = std::clamp<double>(to_seconds(entry.source.block) / mean_gap, 1, jobs_.size());
    std::vector<double> durations(jobs_.size());
    times_.resize(jobs_.size());
    for (std::int32_t index = 0; index < jobs_.size(); ++index) {
      times_[index] = to_seconds(jobs_.arrival(index) - jobs_.arrival(0)) / mean_gap;
      durations[index] = to_seconds(jobs_[index].duration);
      mean_duration_ += durations[index] / jobs_.size();
    }
    by_duration_ = Chooser(durations);
  }

  const std::vector<ShapeUse>& uses() const override { return jobs_.uses(); }
  double mean_duration() const override { return mean_duration_; }

  std::unique_ptr<JobStream> stream(Seed seed) const override {
    return std::make_unique<BlockStream>(jobs_, times_, block_, Random(seed, "blocks of " + name_));
  }
  Submission draw(Random& random) const override {
    return jobs_[static_cast<std::int32_t>(random.below(jobs_.size()))];
  }
  Submission draw_by_duration(Random& random) const override { return jobs_[by_duration_.draw(random)]; }

 private:
  std::string name_;
  TraceJobs jobs_;
  std::vector<double> times_;
  double block_ = 1;
  double mean_duration_ = 0;
  Chooser by_duration_;
};

}  // namespace

std::unique_ptr<Population> make_resampled_population(const MixEntry& entry, const WorkloadSettings& settings,
                                                      const std::string& key, Catalog& catalog) {
  return std::make_unique<ResampledPopulation>(entry, settings, key, catalog);
}

}  // namespace farm
