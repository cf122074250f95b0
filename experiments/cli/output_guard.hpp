#pragma once

#include <filesystem>
#include <string_view>

#include "experiments/cli/command.hpp"

// What the commands that replay stored runs share.
namespace farm::experiments {

inline constexpr CommandOption replay_folder_option{"spec-folder", "DIR",
                                                    "where the spec's input files are, if they have moved"};

/// Makes the folders of a file to be written. Throws InputError if that would replace a folder, or a file that does
/// not begin with `signature` and so is not an earlier one of the same sort.
void prepare_output(const std::filesystem::path& file, std::string_view signature);

}  // namespace farm::experiments
