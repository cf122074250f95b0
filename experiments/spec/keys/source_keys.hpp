#pragma once

#include <string>
#include <vector>

#include "engine/workload/inputs/source.hpp"
#include "experiments/spec/document/value.hpp"
#include "experiments/spec/keys/common/inputs.hpp"

namespace farm::experiments {

/// The spec's own sources, and then the presets.
std::vector<std::string> source_names(const Value& spec);

/// The source that an entry of a mix names. The spec's own hides a preset of the same name.
Source read_source(const Value& spec, const Entry& mix_entry, Inputs& inputs);

}  // namespace farm::experiments
