#pragma once

#include "analysis/text/sheet.hpp"
#include "experiments/cli/arguments/command.hpp"

namespace farm::experiments {

inline constexpr CommandOption format_option{"format", "FORMAT", "table (the default), csv, json, markdown or latex"};

inline analysis::Format format_from(const Arguments& arguments) {
  return analysis::format_named(arguments.choice("format", analysis::format_names()));
}

}  // namespace farm::experiments
