#pragma once

#include <filesystem>
#include <string_view>

#include "experiments/cli/arguments/command.hpp"

namespace farm::experiments {

struct Plan;

inline constexpr std::string_view results_signature = "\x89HDF";

/// What a command may replace when it writes.
struct Replaceable {
  const Plan* plan = nullptr;  ///< Not the files that this plan reads.
  /// Only a file that begins so, and thus is an earlier output. This protects the inputs of stored runs, whose paths
  /// the command cannot know.
  std::string_view signature;
  bool needs_overwrite = false;  ///< Nothing without --overwrite.
};

/// Every command calls this before it writes a file that the user named. Throws InputError if `output` is not a plain
/// file, is an input under any name, or may not be replaced. The files among `arguments` always count as inputs.
void guard_output(const std::filesystem::path& output, const Arguments& arguments, const Replaceable& replaceable);

}  // namespace farm::experiments
