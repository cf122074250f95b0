#pragma once

#include <string>
#include <vector>

#include "experiments/spec/document/type.hpp"
#include "experiments/spec/keys/common/inputs.hpp"

namespace farm::experiments {

/// A "key = value" line for each setting of a checked spec that shapes its scenario and differs from its default.
/// Files, and very long tables, stand as their hashes.
std::vector<std::string> identity_lines(const Type& root, const Value& spec, Inputs& inputs);

}  // namespace farm::experiments
