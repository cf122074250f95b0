#pragma once

#include <string>

#include "policies/api/registry.hpp"

namespace farm::experiments {

/// A JSON Schema of specs, for editors. It accepts every valid spec; farm itself checks more.
std::string spec_schema(const policies::Registry& registry);

}  // namespace farm::experiments
