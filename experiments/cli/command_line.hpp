#pragma once

#include <string>
#include <vector>

#include "experiments/cli/plugins.hpp"

namespace farm::experiments {

/// Does what the words after the program's name ask, and gives the exit status. Throws InputError for a misuse.
int run_command_line(std::vector<std::string> words, const PythonLoader& load_python);

}  // namespace farm::experiments
