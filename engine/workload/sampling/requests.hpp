#pragma once

#include <string>
#include <vector>

#include "engine/model/job.hpp"
#include "engine/workload/inputs/source.hpp"

namespace farm {

/// The requests that a size class makes, with weights that sum to 1. Continuous distributions are cut into levels.
/// Throws InputError, naming a key under `key`, for amounts that no job can ask for.
std::vector<Weighted<Request>> requests_of(const SizeClass& size, const std::string& key);

}  // namespace farm
