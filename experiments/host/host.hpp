#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/model/run_output.hpp"

namespace farm::experiments {

/// A metric that a plug-in works out for every run, whatever its policy.
struct OwnMetric {
  Quantity quantity;
  std::string build;  ///< A hash of its code, which is part of every run's identity.
};

/// What changes when farm runs inside an interpreter. The program itself leaves it all empty.
struct Host {
  std::string program;  ///< The file of the farm program, which this process then is not.
  /// As fork(2). An interpreter runs one thread at a time, so with this, runs are made in copies of the process.
  std::function<int()> fork;
  std::vector<OwnMetric> metrics;
  /// The value of each of those metrics, from a run's job table. Throws RunError.
  std::function<std::vector<double>(const std::vector<JobColumn>&)> measure;
};

/// That of this process. It is set before a command begins, and only read from then on.
inline Host& host() {
  static Host current;
  return current;
}

}  // namespace farm::experiments
