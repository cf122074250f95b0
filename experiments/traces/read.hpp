#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/model/cluster.hpp"
#include "engine/workload/inputs/trace.hpp"
#include "experiments/traces/table/read_options.hpp"

// Reading traces and node lists. Every fault in a file is an InputError with its file and line.
namespace farm::experiments {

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
/// That of a slurm.conf covers the files that it includes.
std::string content_hash(const std::filesystem::path& file);

/// Keeps jobs without GPUs, and those that never ran: the workload's mode decides about them.
Trace read_trace(const TraceInput& input);

/// Consecutive equal nodes form one group.
std::vector<NodeGroup> read_nodes(const std::filesystem::path& file, const ReadOptions& options = {});

}  // namespace farm::experiments
