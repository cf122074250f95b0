#include "experiments/cli/plugins.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "engine/model/errors.hpp"
#include "experiments/traces/read.hpp"
#include "experiments/version/version.hpp"
#include "policies/api/registry.hpp"

namespace farm::experiments {
namespace {

void load_library(const std::filesystem::path& file, policies::Registry& registry) {
  const auto refusal = [&](const std::string& found, const char* advice) {
    return InputError(found, {.place = file.string(), .advice = advice});
  };
  constexpr const char* rebuild = "build it with farm_add_plugin, against the installation of this farm";

  // Functions are bound late, so that a plug-in for another version gets far enough to say so.
  void* const library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw refusal(fmt::format("cannot load the plug-in: {}", dlerror()), rebuild);
  const auto* const interface = static_cast<const char*>(dlsym(library, "farm_plugin_interface"));
  void* const declare = dlsym(library, "farm_plugin_declare");
  if (interface == nullptr || declare == nullptr) throw refusal("the library has no FARM_PLUGIN", rebuild);
  if (interface != farm_interface()) {
    throw refusal(fmt::format("the plug-in was built for farm {}, and this is {}", interface, farm_interface()),
                  rebuild);
  }
  try {
    registry.add_from(content_hash(file).substr(0, 12), reinterpret_cast<void (*)(policies::Registry&)>(declare));
  } catch (const InputError& error) {
    throw refusal(error.what(), error.detail().advice.c_str());
  } catch (const std::exception& error) {
    throw refusal(fmt::format("the plug-in failed to declare its parts: {}", error.what()), "");
  }
}

}  // namespace

void load_plugins(const std::vector<std::string>& files, const PythonLoader& load_python,
                  policies::Registry& registry) {
  std::vector<std::string> scripts;
  for (const std::string& file : files) {
    if (!std::filesystem::is_regular_file(file)) {
      throw InputError("there is no such plug-in", {.place = file, .advice = "give the path of its .py or .so file"});
    }
    file.ends_with(".py") ? scripts.push_back(file) : load_library(file, registry);
  }
  load_python(scripts, registry);
}

}  // namespace farm::experiments
