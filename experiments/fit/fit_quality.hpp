#pragma once

#include <string>
#include <vector>

#include "engine/workload/inputs/source.hpp"
#include "engine/workload/workload.hpp"

namespace farm::experiments {

/// The measured jobs of one replication, as a trace.
Trace drawn_trace(const Workload& workload, Seed seed);

/// One statistic of a trace's GPU jobs, and of jobs drawn from the source that was fitted to them.
struct FitMeasure {
  std::string name;
  std::string units;
  double of_trace = 0;
  double of_source = 0;

  bool is_close() const;
};

struct FitQuality {
  std::int64_t jobs = 0;
  std::int64_t drawn_jobs = 0;
  double rate = 0;  ///< The trace's jobs an hour; NaN if they all arrive at once.
  std::vector<FitMeasure> measures;
  /// The largest gap between the two cumulative distributions (the Kolmogorov-Smirnov distance).
  double run_time_distance = 0;
  double size_distance = 0;
};

/// Draws from the source at the trace's rate, with a fixed seed.
FitQuality fit_quality(const Trace& trace, const Source& source);

/// A table and a verdict, as YAML comments.
std::string fit_quality_text(const FitQuality& quality);

}  // namespace farm::experiments
