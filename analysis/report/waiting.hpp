#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/report/schedule.hpp"

namespace farm::analysis {

/// The waiting time of some measured jobs.
struct WaitTotals {
  std::string name;
  int jobs = 0;  ///< Whether or not they waited.
  double seconds = 0;
  std::vector<double> by_cause;
};

/// Where a run's waiting time went.
struct WaitAccount {
  struct Entry {
    int job;
    double seconds;
  };

  WaitTotals all;
  std::vector<WaitTotals> by_size;  ///< Those sizes that have jobs: CPUs, GPUs, then NPUs.
  std::vector<Entry> longest;       ///< The longest waits of all jobs, and the longest of the measured jobs.
  std::vector<Entry> blockers;      ///< The jobs that others waited for most.
};

WaitAccount account_for_waits(const Schedule& schedule);

/// A part of a wait with one cause.
struct WaitSpan {
  Microseconds from;
  Microseconds to;
  int cause;
  int other;
};

/// The spans of all of a job's waits, in order. They sum to its wait exactly.
std::vector<WaitSpan> spans_of(const Schedule& schedule, int job);

// The words below serve both `farm explain` and the report's page.

/// What joins a cause to the id of the job that it names, as in "reservation for job 17".
std::string_view before_other_job(const Schedule::Cause& cause);

/// "fragmented", or "behind job 17".
std::string describe(const Schedule& schedule, const WaitSpan& span);

/// "node 3", or "nodes 0-3, 7". Past a few ranges, the other nodes are counted.
std::string nodes_of(const Schedule& schedule, int attempt);

/// "3d 04:12:00" since time 0, or "2025-01-31 04:12:00" if the run has dates. page/src/run/clock.ts writes the same.
std::string moment_of(const Schedule& schedule, Microseconds time);

/// "8 GPUs", "0.5 GPUs", or for a job without devices "4 CPUs".
std::string request_of(const Schedule::JobFacts& job);

/// "was rejected for asking for too many GPUs, since ...". Empty for a job that was not.
std::string rejection_of(const Schedule::JobFacts& job);

/// "preempted", "interrupted", "resized" or "moved"; for a job's last attempt, the job's outcome.
std::string ending_of(const Schedule& schedule, const Schedule::Attempt& attempt, bool is_last);

/// "runs on node 3 until preempted", or "runs on 2 GPUs of node 3 until resized to 4 GPUs".
std::string story_of(const Schedule& schedule, int attempt, bool is_last);

/// "900 measured jobs waited 12.0 min on average."
std::string mean_wait_of(const WaitTotals& totals);

}  // namespace farm::analysis
