#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/workload/distributions/sampler.hpp"
#include "engine/workload/inputs/job_maker.hpp"
#include "engine/workload/inputs/trace_jobs.hpp"
#include "engine/workload/sampling/mix.hpp"

namespace farm {

/// Mode `fill`, with the arrival sequence of Weng et al. (USENIX ATC 2023): the shuffled trace, cut short or extended
/// by draws from it until the requests total the load. A mix has only the draws.
class Fill final : public JobMaker {
 public:
  Fill(const WorkloadSettings& settings, Catalog& catalog);

  JobList draw(Seed seed) const override;
  std::int64_t expected_jobs() const override { return expected_jobs_; }

 private:
  Submission draw_one(Random& random) const;

  std::optional<TraceJobs> trace_;
  std::optional<Mix> mix_;
  Chooser member_;
  std::vector<Milli> gpus_;  ///< By shape.
  Milli wanted_ = 0;
  std::int64_t expected_jobs_ = 0;
};

}  // namespace farm
