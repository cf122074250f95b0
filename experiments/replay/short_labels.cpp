#include "experiments/replay/short_labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/model/errors.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

/// A value that was written as a map or a list.
struct Written {
  std::string head;                           ///< Of a policy: its parts, without their options.
  std::map<std::string, std::string> leaves;  ///< By their dotted paths.
};

void add_leaves(const Value& value, const std::string& path, Written& written) {
  if (value.entries().empty()) written.leaves[path] = flow_text(value);
  int place = 0;
  for (const Entry& entry : value.entries()) {
    add_leaves(entry.value, path + "." + (value.is_list() ? std::to_string(place++) : entry.name), written);
  }
}

/// "las+skip" for {order: {las: {threshold: 5h}}, admission: skip}, and "slurm" for {slurm: {depth: 10}}.
std::string parts_of(const Value& policy) {
  std::vector<std::string> parts;
  for (const Entry& entry : policy.entries()) {
    const auto inner = entry.value.entries();
    const bool names_part = inner.size() == 1 && inner.front().value.is_map() && policy.entries().size() > 1;
    parts.push_back(entry.value.is_text() ? entry.value.text() : names_part ? inner.front().name : entry.name);
  }
  return fmt::to_string(fmt::join(parts, "+"));
}

std::string label_among(const Written& one, const std::map<std::string, Written>& all) {
  std::string label = one.head;
  for (const auto& leaf : one.leaves) {
    const auto differs = [&](const auto& entry) {
      const Written& other = entry.second;
      const auto same = other.leaves.find(leaf.first);
      return other.head == one.head && (same == other.leaves.end() || same->second != leaf.second);
    };
    if (std::ranges::none_of(all, differs)) continue;
    label +=
        fmt::format("{}{}={}", label.empty() ? "" : " ", leaf.first.substr(leaf.first.rfind('.') + 1), leaf.second);
  }
  return label;
}

}  // namespace

void shorten_labels(analysis::Column& axis) {
  constexpr std::size_t longest_kept = 32;
  const std::set<std::string> texts(axis.texts.begin(), axis.texts.end());
  if (std::ranges::none_of(texts, [](const std::string& text) { return text.size() > longest_kept; })) return;
  std::map<std::string, Written> all;
  for (const std::string& text : texts) {
    if (!text.starts_with('{') && !text.starts_with('[')) continue;
    try {
      const Value value = read_yaml(text, {});
      add_leaves(value, "", all[text]);
      if (axis.info.key == "policy") all[text].head = parts_of(value);
    } catch (const InputError&) {
      return;  // The user's own label only looks like a map.
    }
  }
  std::map<std::string, std::string> labels;
  std::set<std::string> taken = texts;
  for (const auto& [text, written] : all) {
    const std::string label = label_among(written, all);
    if (!label.empty() && taken.insert(label).second) labels[text] = label;
  }
  for (const std::string& text : axis.texts) axis.labels.push_back(labels.contains(text) ? labels[text] : text);
}

void label_durations(analysis::Column& axis, const Value& swept) {
  const auto is_duration = [](const Entry& entry) {
    return entry.value.is_text() && !parse_number(entry.value.text()) && parse_duration(entry.value.text());
  };
  if (axis.numbers.empty() || std::ranges::none_of(swept.entries(), is_duration)) return;
  axis.info.units = "s";
  for (const double seconds : axis.numbers) {
    axis.labels.push_back(std::isnan(seconds) ? "" : duration_text(from_seconds(seconds)));
  }
}

}  // namespace farm::experiments
