#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "experiments/traces/slurm/records.hpp"

namespace farm::experiments::traces {

/// What a site's folder says of its Slurm. A part whose file is missing is empty.
struct Site {
  std::string node_file, job_file;  ///< Their names within the folder.
  SlurmRecord config;
  std::vector<SlurmRecord> nodes, partitions, reservations, qos;
  /// This cluster's accounts and users. An account has its ParentName, if the folder shows it.
  std::vector<SlurmRecord> associations;
};

/// slurm.conf stands in for any file of scontrol's that is missing. Throws InputError.
Site read_site(const std::filesystem::path& folder);

/// The nodes that were down or drained when the site was exported.
std::vector<std::string> hosts_out_of_service(const Site& site);

}  // namespace farm::experiments::traces
