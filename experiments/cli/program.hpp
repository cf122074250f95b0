#pragma once

#include <string>
#include <vector>

#include "engine/model/errors.hpp"
#include "experiments/cli/plugins.hpp"

namespace farm::experiments {

struct Exit {
  int status = 0;
  std::string error;  ///< For standard error, without a last line end. Empty unless the command was cut short by one.
};

/// The whole program, given the words after its name. It is for a process of its own, whose settings it changes.
Exit run_program(const std::vector<std::string>& words, const PythonLoader& load_python);

/// As the program prints it.
std::string error_text(const InputError& error);

}  // namespace farm::experiments
