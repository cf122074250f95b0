#pragma once

#include <string>
#include <vector>

#include "policies/api/registry.hpp"

namespace farm::policies {

/// A part of a named policy, which takes that policy's values for the options that both declare.
inline PartChoice part_with(const std::string& name, const std::vector<Option>& declared, const Options& values) {
  PartChoice part{name};
  for (const Option& option : declared) part.options.insert(*values.find(option.name));
  return part;
}

}  // namespace farm::policies
