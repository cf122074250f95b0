#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "experiments/spec/document/value.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/slurm/records.hpp"

namespace farm::experiments {

/// The settings that bear on scheduling and that farm leaves aside, in Slurm's words.
using Unmodelled = std::set<std::string>;

/// Builds a map of a spec whose values count as written where one of Slurm's records is.
class SettingMap {
 public:
  SettingMap(std::string key, const traces::SlurmRecord& record)
      : origin_(std::make_shared<const Origin>(
            Origin{.step = std::move(key), .file = record.file, .line = std::max(record.line, 1), .column = 1})) {}

  /// An empty text sets nothing.
  void set(const std::string& name, std::string_view text) {
    if (!text.empty()) set(name, at(name).as_text(std::string(text)));
  }
  void set(const std::string& name, const Value& value) { entries_.push_back({name, value}); }
  void set_list(const std::string& name, const std::vector<std::string>& texts) {
    const Value list = at(name);
    std::vector<Value> items;
    items.reserve(texts.size());
    for (const std::string& text : texts) items.push_back(list.as_text(text));
    set(name, list.as_list(items));
  }

  Value value() const { return {Value::Kind::map, "", entries_, origin_}; }

 private:
  Value at(const std::string& name) const {
    return Value().placed_at(
        std::make_shared<const Origin>(Origin{.parent = origin_, .step = name, .line = origin_->line, .column = 1}));
  }

  std::shared_ptr<const Origin> origin_;
  std::vector<Entry> entries_;
};

/// Whether a word is among those that spaces part, in any case.
inline bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    if (same_but_for_case(word, take_until(words, ' '))) return true;
  }
  return false;
}

inline bool has_flag(const traces::SlurmRecord& record, std::string_view field, std::string_view flags) {
  return std::ranges::any_of(record.list(field), [&](const std::string& flag) { return is_among(flag, flags); });
}

/// Notes each of `fields` that the record sets, unless to one of the values that change nothing.
inline void note_fields(const traces::SlurmRecord& record, std::string_view owner, std::string_view fields,
                        Unmodelled& unmodelled) {
  for (const std::string& field : split(fields, ' ')) {
    const std::string_view value = record[field];
    if (value.empty() || is_among(value.substr(0, value.find(' ')),
                                  "0 00:00:00 no off all topology/none topology/default topology/flat"))
      continue;
    unmodelled.insert(std::string(owner) + field);
  }
}

/// Notes each flag in a field that is not among `known`.
inline void note_flags(const traces::SlurmRecord& record, std::string_view owner, const std::string& field,
                       std::string_view known, Unmodelled& unmodelled) {
  for (const std::string& flag : record.list(field)) {
    if (!is_among(flag, known)) unmodelled.insert(std::string(owner).append(field).append("=").append(flag));
  }
}

}  // namespace farm::experiments
