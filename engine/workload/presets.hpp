#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/workload/inputs/source.hpp"

namespace farm {

/// A source fitted to a public trace, which a mix can name without declaring it.
struct Preset {
  std::string name;
  std::string description;  ///< One line: what the jobs are, and the trace that they were fitted to.
  std::string assumptions;  ///< What the trace does not say.
  Source source;
};

/// training, inference, philly, llm-training, serving and npu-inference.
const std::vector<Preset>& presets();
/// Null if there is none of that name.
const Preset* find_preset(std::string_view name);

}  // namespace farm
