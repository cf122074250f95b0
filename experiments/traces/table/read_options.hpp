#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace farm::experiments {

/// How to read a table. The defaults recognise a known format by its content.
struct ReadOptions {
  std::string format;
  std::map<std::string, std::string> columns;  ///< From farm's field to the file's column.
  std::map<std::string, std::string> units;    ///< From farm's field to the unit of its bare numbers.
  /// From a column to its conditions, such as "COMPLETED", "!= debug" or ">= 2".
  std::map<std::string, std::vector<std::string>> where;
  std::string date_format;  ///< A strptime pattern.
  std::optional<char> decimal_mark;
  bool per_worker = false;                 ///< GPUs, CPUs and memory are each worker's, not the job's.
  bool as_submitted = false;               ///< Of sacct's log: read what its jobs were submitted with.
  std::vector<std::string> extra_columns;  ///< Kept as text in `Trace::extras`.
};

}  // namespace farm::experiments
