#include "experiments/spec/keys/common/inputs.hpp"

#include <fmt/format.h>

#include "engine/model/errors.hpp"
#include "experiments/traces/read.hpp"

namespace farm::experiments {

std::filesystem::path Inputs::path(const Value& file) {
  return *once<std::filesystem::path>("path " + file.text(), [&] {
    try {
      return find_input(file.text(), folder_);
    } catch (const InputError& error) {
      file.refuse(fmt::format("{}: {}", file.key(), error.what()), error.detail().advice);
    }
  });
}

std::string Inputs::hash(const Value& file) {
  const std::filesystem::path found = path(file);
  const std::lock_guard lock(mutex_);
  auto known = hashes_.find(found.string());
  if (known == hashes_.end()) known = hashes_.emplace(found.string(), content_hash(found)).first;
  return known->second;
}

std::vector<InputFile> Inputs::files() const {
  const std::lock_guard lock(mutex_);
  std::vector<InputFile> files;
  files.reserve(hashes_.size());
  for (const auto& [name, digits] : hashes_) files.push_back({name, digits});
  return files;
}

}  // namespace farm::experiments
