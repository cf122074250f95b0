#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/cluster.hpp"
#include "engine/workload/inputs/trace.hpp"

// Reading traces and node lists. Every fault in a file is an InputError with its file and line.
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
  std::vector<std::string> extra_columns;  ///< Kept as text in `Trace::extras`.
};

/// Which part of a trace to use, and for how large a cluster.
struct Shaping {
  std::string from;   ///< A date, or a duration after the first arrival; empty for no bound.
  std::string until;  ///< The same; a job that arrives just then is left out.
  double scale = 1;   ///< Jobs are thinned or repeated to this many times as many, over the same time.
};

/// All that a trace is read from.
struct TraceInput {
  /// By label; a lone file has the empty one. Tables that belong together are joined, and several logs are merged.
  std::map<std::string, std::filesystem::path> files;
  ReadOptions options;
  Shaping shaping;
};

/// The file that a spec in `folder` means by `name`: beside the spec, or else under $FARM_TRACES. A name may go on into
/// an archive, as in "data.zip/Venus/cluster_log.csv". Throws InputError, without a place, if there is no such file.
std::filesystem::path find_input(const std::filesystem::path& name, const std::filesystem::path& folder);

/// A hash of a file's stored bytes, and of the member's name if the path leads into an archive, as hexadecimal digits.
std::string content_hash(const std::filesystem::path& file);

/// Keeps jobs without GPUs, and those that never ran: the workload's mode decides about them.
Trace read_trace(const TraceInput& input);

/// Consecutive equal nodes form one group.
std::vector<NodeGroup> read_nodes(const std::filesystem::path& file, const ReadOptions& options = {});

}  // namespace farm::experiments
