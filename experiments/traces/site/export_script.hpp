#pragma once

#include <string>

namespace farm::experiments::traces {

struct SiteExport {
  std::string folder;
  std::string from, until;  ///< As sacct takes them, in UTC.
  bool anonymises = false;
  bool overwrites = false;
};

/// A POSIX shell script that writes a site's folder. It needs only awk and Slurm's commands, and changes nothing in
/// Slurm. It exits with 2 if the folder has an export already.
std::string export_script(const SiteExport& settings);

}  // namespace farm::experiments::traces
