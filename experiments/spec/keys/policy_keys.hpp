#pragma once

#include <string>

#include "experiments/spec/document/type.hpp"
#include "policies/api/registry.hpp"

namespace farm::experiments {

/// The key `policy`. Checked, it is a map with a part's name under each kind, each part's options under that part's
/// name, and `interval`: so `policy.placement` and `policy.fgd.popularity` are keys like any other.
Key policy_key(const policies::Registry& registry);

/// From a checked policy. The options of parts that it does not use are passed over.
policies::ResolvedPolicy read_policy(const Value& policy, const policies::Registry& registry);

}  // namespace farm::experiments
