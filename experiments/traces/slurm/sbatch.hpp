#pragma once

#include <string_view>
#include <vector>

#include "experiments/traces/slurm/records.hpp"

namespace farm::experiments::traces {

/// An option of sbatch, salloc or srun.
struct SbatchOption {
  std::string_view name;
  char letter = 0;
  bool takes_value = true;  ///< In the next word, if none is attached.
  bool bears_on_scheduling = true;
};
const std::vector<SbatchOption>& sbatch_options();

/// The options in "sbatch -p gpu --gres=gpu:4 run.sh" by their long names, here "partition" and "gres". The command's
/// name may be left out. A switch has an empty value. Reading ends at the script, whose own arguments follow it, and
/// at --wrap, since Slurm records its command without quotes.
SlurmRecord parse_sbatch(std::string_view line);

}  // namespace farm::experiments::traces
