#pragma once

#include <string>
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
  std::vector<WaitTotals> by_size;  ///< Those sizes that have jobs, GPUs before NPUs.
  std::vector<Entry> longest;       ///< The longest waits.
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

/// "fragmented", or "behind job 17".
std::string describe(const Schedule& schedule, const WaitSpan& span);

/// "node 3", or "nodes 0-3, 7". Past a few ranges, the other nodes are counted.
std::string nodes_of(const Schedule& schedule, int attempt);

}  // namespace farm::analysis
