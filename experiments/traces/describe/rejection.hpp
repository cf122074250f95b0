#pragma once

#include <string>

#include "engine/model/cluster.hpp"
#include "engine/model/job.hpp"

namespace farm::experiments::traces {

/// Why a cluster can never hold a request, as in "jobs that ask for <asked> are rejected, since <lack>".
/// Requests that fail for the same cause get the same words.
struct Rejection {
  std::string asked;
  std::string lack;

  auto operator<=>(const Rejection&) const = default;
};

/// The request must be one that cannot run on the empty cluster.
Rejection why_rejected(const Request& request, const Cluster& cluster);

/// "gpus 8, cpus 64, memory 440GiB, workers 2".
std::string size_text(const Request& request);

}  // namespace farm::experiments::traces
