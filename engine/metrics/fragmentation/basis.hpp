#pragma once

#include "engine/metrics/fragmentation/idle_causes.hpp"
#include "engine/metrics/fragmentation/usable_capacity.hpp"

namespace farm {

/// What fragmentation is measured against. It is worked out once for a scenario.
struct FragmentationBasis {
  const UsableCapacity& usable_capacity;
  const IdleCauses& idle_causes;
  int largest_node;  ///< In GPUs, over the whole sweep, so that its histograms share their edges.
};

}  // namespace farm
