#include "experiments/spec/keys/common/inputs.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "engine/model/errors.hpp"
#include "experiments/traces/fetch/catalogue.hpp"
#include "experiments/traces/profiles/read_profiles.hpp"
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

std::optional<std::filesystem::path> Inputs::folder(const Value& name) const {
  std::error_code ignored;
  for (const auto& base : {std::optional(folder_), traces::trace_store()}) {
    if (base && std::filesystem::is_directory(*base / name.text(), ignored)) return *base / name.text();
  }
  return std::nullopt;
}

std::string Inputs::folder_hash(const Value& name) {
  return *once<std::string>("folder " + name.text(), [&] {
    std::string listing;
    const auto found = folder(name);
    for (const std::filesystem::path& file : found ? profile_files(*found) : std::vector<std::filesystem::path>{}) {
      listing +=
          fmt::format("{}/{} {}\n", file.parent_path().filename().string(), file.filename().string(), hash_of(file));
    }
    return fmt::format("{:016x}", XXH3_64bits(listing.data(), listing.size()));
  });
}

std::string Inputs::hash(const Value& file) { return hash_of(path(file)); }

std::string Inputs::hash_of(const std::filesystem::path& file) {
  const std::lock_guard lock(mutex_);
  auto known = hashes_.find(file.string());
  if (known == hashes_.end()) known = hashes_.emplace(file.string(), content_hash(file)).first;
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
