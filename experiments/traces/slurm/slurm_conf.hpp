#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "experiments/traces/slurm/records.hpp"

namespace farm::experiments::traces {

/// A slurm.conf, in the form in which scontrol would show it.
struct SlurmConf {
  SlurmRecord settings;
  /// One for each node, in Slurm's order, with DEFAULT lines applied, and with its CPUEfctv, State and Partitions.
  std::vector<SlurmRecord> nodes;
  std::vector<SlurmRecord> partitions;          ///< Their Nodes name no NodeSet, and are not ALL.
  std::vector<std::filesystem::path> included;  ///< The further files that were read.
};

/// Also reads the output of `scontrol show node`, which gives only nodes.
SlurmConf read_slurm_conf(const std::filesystem::path& file);

/// Whether a file that begins so is one of those two, and no table.
bool looks_like_slurm_conf(std::string_view beginning);

}  // namespace farm::experiments::traces
