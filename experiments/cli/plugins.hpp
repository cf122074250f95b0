#pragma once

#include <functional>
#include <string>
#include <vector>

namespace farm::policies {
class Registry;
}

namespace farm::experiments {

/// Adds the parts that are written in Python, given the plug-ins that are .py files, of which there may be none.
using PythonLoader = std::function<void(const std::vector<std::string>& files, policies::Registry&)>;

/// Adds the parts of plug-ins, which stay loaded until the process ends. Throws InputError if a file is no plug-in, or
/// was built for another farm.
void load_plugins(const std::vector<std::string>& files, const PythonLoader& load_python, policies::Registry& registry);

}  // namespace farm::experiments
