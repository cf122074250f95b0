#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "experiments/cli/program.hpp"

namespace {

namespace fs = std::filesystem;

/// Imports the package from the folder in its first argument, if any, and never from the working directory.
constexpr const char* python_script = R"(import sys
folder = sys.argv[1]
others = [path for path in sys.path if path]
sys.path[:] = [folder, *others] if folder else others
from farm.host import main
sys.path[:] = others
sys.exit(main(sys.argv[2], sys.argv[3:]))
)";

/// The folder with the Python package of a build or a CMake install. Empty after pip, which puts it on Python's path.
fs::path package_folder(const fs::path& program) {
  for (const char* place : {"python", "../" FARM_PACKAGE_FOLDER}) {
    const fs::path folder = program.parent_path() / place;
    if (fs::exists(folder / "farm/host.py")) return folder.lexically_normal();
  }
  return {};
}

std::string python_for(const fs::path& program) {
  if (const char* named = std::getenv("FARM_PYTHON"); named != nullptr && *named != '\0') return named;
  const fs::path of_environment = program.parent_path() / "python3";
  return package_folder(program).empty() && fs::exists(of_environment) ? of_environment.string() : FARM_BUILT_PYTHON;
}

/// The Python package holds the whole program, so the command starts again there, in place of this process.
[[noreturn]] void start_again_in_python(const std::string& plugin, std::span<char*> words) {
  if (std::string(FARM_BUILT_PYTHON).empty()) {
    throw farm::InputError("this farm was built without Python",
                           {.place = plugin, .advice = "install pybind11 and Python's headers, and build again"});
  }
  const fs::path program = fs::read_symlink("/proc/self/exe");
  const std::string python = python_for(program);
  const fs::path folder = package_folder(program);
  std::vector<const char*> command{python.c_str(), "-c", python_script, folder.c_str(), program.c_str()};
  command.insert(command.end(), words.begin(), words.end());
  command.push_back(nullptr);
  execvp(python.c_str(), const_cast<char* const*>(command.data()));
  throw farm::InputError(fmt::format("cannot start {}: {}", python, std::strerror(errno)),
                         {.place = plugin, .advice = "set FARM_PYTHON to the Python that should run the plug-in"});
}

}  // namespace

int main(int count, char** arguments) {
  const std::span words(arguments + 1, arguments + count);
  const auto load_python = [&](const std::vector<std::string>& files, farm::policies::Registry& /*registry*/) {
    if (!files.empty()) start_again_in_python(files.front(), words);
  };
  const farm::experiments::Exit exit = farm::experiments::run_program({words.begin(), words.end()}, load_python);
  if (!exit.error.empty()) std::fputs((exit.error + '\n').c_str(), stderr);
  return exit.status;
}
