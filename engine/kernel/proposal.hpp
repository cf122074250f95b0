#pragma once

#include "engine/model/allocation.hpp"
#include "engine/model/shape.hpp"

namespace farm {

/// Whether an allocation names real devices and gives a job of that shape what it asks for: as one of its layouts, or
/// with `may_spread` on any eligible nodes of one cluster. Whether it is free is a question for the space.
bool satisfies(const Allocation& allocation, const Shape& shape, const Cluster& cluster, bool may_spread);

}  // namespace farm
