#pragma once

#include "engine/effects/tenancy/tres.hpp"
#include "experiments/spec/document/type.hpp"

// Values that may be pasted from Slurm's files.
namespace farm::experiments {

/// A duration that may also be spelled as Slurm does, such as 7-0 or 2:00:00. With `needs_unit` a bare number other
/// than 0 is refused, since Slurm reads it as minutes and farm as seconds.
Type slurm_duration_type(Bounds bounds, bool needs_unit);

/// A text such as "a=1,b" as the map {a: 1, b: true}.
Value slurm_list_as_map(const Value& text);

/// Numbers by resource: a map, or Slurm's "cpu=64,gres/gpu=8".
Type tres_type();
TresList read_tres_list(const Value& map, TresNumbers numbers = TresNumbers::amounts);

}  // namespace farm::experiments
