#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/workload/inputs/job_maker.hpp"
#include "engine/workload/inputs/trace_jobs.hpp"
#include "engine/workload/replay/logged_states.hpp"

namespace farm {

/// Mode `replay`: a trace, or one window of it, at its own times or stretched about its first arrival.
class Replay final : public JobMaker {
 public:
  Replay(const WorkloadSettings& settings, Catalog& catalog);

  JobList draw(Seed seed) const override;
  std::int64_t expected_jobs() const override;
  int window_count() const { return static_cast<int>(periods_.size()); }
  /// Lets windows at the log's own pace open as the log shows. `shapes` has the final number of each of the catalog's.
  void open_windows(const Trace& trace, std::span<const ShapeId> shapes);

 private:
  /// The jobs from `first` up to `end`.
  struct Period {
    std::int32_t first = 0;
    std::int32_t end = 0;
    double stretch = 1;
  };

  void cut_into_windows(SimTime length, Catalog& catalog);
  double stretch_to_load(const Period& period, const WorkloadSettings& settings, const Catalog& catalog) const;
  double stretch_to_rate(const Period& period, double rate) const;
  SimTime span_of(const Period& period) const { return jobs_.arrival(period.end - 1) - jobs_.arrival(period.first); }
  /// How messages name it.
  std::string name_of(const Period& period) const;

  TraceJobs jobs_;
  std::vector<Period> periods_;
  std::optional<LoggedStates> openings_;
  bool has_windows_;
  SimTime jitter_;
  double estimate_error_;
};

/// Mode `batch` on a trace. Replication 0 keeps the trace's order, and each later one shuffles it.
class TraceBatch final : public JobMaker {
 public:
  TraceBatch(const WorkloadSettings& settings, Catalog& catalog);

  JobList draw(Seed seed) const override;
  std::int64_t expected_jobs() const override { return jobs_.size(); }

 private:
  TraceJobs jobs_;
  double estimate_error_;
};

}  // namespace farm
