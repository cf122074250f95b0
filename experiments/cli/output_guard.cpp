#include "experiments/cli/replay_arguments.hpp"

#include <fcntl.h>

#include "engine/model/errors.hpp"
#include "experiments/files/file.hpp"

namespace farm::experiments {

void prepare_output(const std::filesystem::path& file, std::string_view signature) {
  if (file.empty()) throw InputError("the name of the output is empty");
  const InputError::Detail detail{.place = file.string(), .advice = "name another file, or remove this one"};
  if (std::filesystem::exists(file)) {
    if (!std::filesystem::is_regular_file(file)) throw InputError("this is not a plain file", detail);
    const std::string start = File(file, O_RDONLY).read(0, signature.size());
    if (!start.empty() && start != signature) throw InputError("a file of another sort would be replaced", detail);
  }
  std::filesystem::create_directories(folder_of(file));
}

}  // namespace farm::experiments
