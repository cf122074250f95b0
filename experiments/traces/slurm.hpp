#pragma once

#include <string>
#include <vector>

#include "experiments/traces/column.hpp"

namespace farm::experiments::traces {

struct GresGpus {
  std::string model;
  int count = 0;
};

/// The GPUs in a list of generic resources, such as "gpu:a100:4(S:0-1),mps:400".
std::vector<GresGpus> gpus_in_gres(const Column& gres);

}  // namespace farm::experiments::traces
