#pragma once

#include <string>

#include "engine/workload/inputs/source.hpp"

namespace farm::experiments {

/// A source that `fit_source` made, as the `sources:` part of a spec, under the name "fitted".
std::string fitted_source_text(const Source& source);

}  // namespace farm::experiments
