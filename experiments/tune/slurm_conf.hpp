#pragma once

#include <string>
#include <vector>

#include "experiments/spec/study/study.hpp"

namespace farm::experiments {

/// The lines of slurm.conf for those of the settings that are Slurm's. Empty if none is.
std::vector<std::string> slurm_conf_lines(const std::vector<Assignment>& settings);

}  // namespace farm::experiments
