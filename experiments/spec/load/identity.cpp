#include "experiments/spec/load/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>

#include "experiments/spec/document/yaml.hpp"

namespace farm::experiments {
namespace {

class IdentityWriter {
 public:
  explicit IdentityWriter(Inputs& inputs) : inputs_(inputs) {}

  std::vector<std::string> lines(const Type& root, const Value& spec) && {
    add_fields(root, spec, "");
    return std::move(lines_);
  }

 private:
  void add(const Type& type, const Value& value, const std::string& key, bool is_there_by_default) {
    const std::size_t first = lines_.size();
    if (type.is_folder) {
      lines_.push_back(key + " = folder " + inputs_.folder_hash(value));
    } else if (value.is_text()) {
      const bool is_file = (type.item ? type.item->form : type.form) == Form::file;
      lines_.push_back(key + " = " + (is_file ? "file " + inputs_.hash(value) : flow_text(value)));
    } else if (type.item) {
      add_items(type, value, key);
    } else {
      add_fields(type, value, key + ".");
    }
    if (lines_.size() == first && !is_there_by_default) lines_.push_back(key + " = {}");
  }

  void add_fields(const Type& type, const Value& map, const std::string& prefix) {
    for (const Key& key : type.fields) {
      const Value& value = map[key.name];
      if (key.in_scenario && value && value != key.checked_preset) {
        add(key.type, value, prefix + key.name, key.preset == "{}");
      }
    }
  }

  /// Every cell holds its own copy of these lines, so a long table is replaced by its hash.
  void add_items(const Type& type, const Value& items, const std::string& key) {
    constexpr std::ptrdiff_t most_lines = 64;
    const std::ptrdiff_t first = std::ssize(lines_);
    int place = 0;
    for (const Entry& entry : items.entries()) {
      const std::string step = items.is_list() ? std::to_string(place++) : flow_text(items.as_text(entry.name));
      add(*type.item, entry.value, fmt::format("{}.{}", key, step), false);
    }
    if (std::ssize(lines_) - first <= most_lines) return;
    std::sort(lines_.begin() + first, lines_.end());
    const std::string text = fmt::format("{}", fmt::join(lines_.begin() + first, lines_.end(), "\n"));
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    lines_.resize(first);
    lines_.push_back(fmt::format("{} = table {:016x}{:016x}", key, hash.high64, hash.low64));
  }

  Inputs& inputs_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> identity_lines(const Type& root, const Value& spec, Inputs& inputs) {
  return IdentityWriter(inputs).lines(root, spec);
}

}  // namespace farm::experiments
