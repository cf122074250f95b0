#pragma once

#include <filesystem>
#include <string_view>

#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/output_guard.hpp"
#include "experiments/runner/sweep/planned_runs.hpp"

// What the commands that work on a sweep share.
namespace farm::experiments {

inline constexpr CommandOption output_option{"output,o", "FILE", "the results file (default: results/<name>.h5)"};
inline constexpr CommandOption set_option{
    "set", "KEY=VALUE", "change a key of the spec, such as workload.load=0.9; a list sweeps it", true};
inline constexpr CommandOption overwrite_option{
    "overwrite", "", "drop stored runs that the spec no longer asks for, or replace a file that is not farm's"};
inline constexpr CommandOption replay_folder_option{"spec-folder", "DIR",
                                                    "where the spec's input files are, if they have moved"};

/// The plan of the operand SPEC with each --set.
Plan plan_from(const Arguments& arguments, const policies::Registry& registry);
/// The command that adds to a results file, given its plan's.
std::string extending_command(const std::string& plan_command, const std::filesystem::path& output);
void print_notes(const Plan& plan);

std::filesystem::path output_from(const Arguments& arguments, const Plan& plan, const Shard& shard = {});
/// `guard_output` for a results file and the files that are written beside it.
void guard_results(const std::filesystem::path& output, const Arguments& arguments, const Replaceable& replaceable);

/// Says how many runs failed, if any, and gives the exit status.
int report_failures(std::size_t failed, std::string_view advice);

}  // namespace farm::experiments
