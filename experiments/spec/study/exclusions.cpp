#include "experiments/spec/study/exclusions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "experiments/spec/document/yaml.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

/// The levels that have this label, or else this value.
std::vector<int> matching_levels(const Dimension& dimension, const Value& value) {
  const auto places_where = [&](auto matches) {
    std::vector<int> places;
    for (int place = 0; place < std::ssize(dimension.levels); ++place) {
      if (matches(dimension.levels[place])) places.push_back(place);
    }
    return places;
  };
  std::vector<int> labelled = places_where([&](const SweptValue& level) { return level.label == value.text(); });
  if (!labelled.empty() || !dimension.key) return labelled;
  try {
    const Value checked = read_level(dimension.key, value).assignments.front().checked;
    return places_where([&](const SweptValue& level) { return level.assignments.front().checked == checked; });
  } catch (const InputError&) {
    return {};  // It may be a mistyped label, which the caller can say better.
  }
}

std::vector<Value> alternatives(const Value& value) {
  if (!value.is_list()) return {value};
  std::vector<Value> values;
  for (const Entry& entry : value.entries()) values.push_back(entry.value);
  return values;
}

std::size_t find_dimension(const Type& root, const Study& study, const Entry& condition) {
  const std::string name =
      condition.name == "variant" ? "variant" : resolve_key(root, condition.name, condition.value).dotted();
  std::vector<std::string> swept;
  swept.reserve(study.dimensions.size());
  for (const Dimension& dimension : study.dimensions) swept.push_back(dimension.name());
  const std::size_t place = std::ranges::find(swept, name) - swept.begin();
  if (place == swept.size()) {
    condition.value.refuse_name(fmt::format("{} names a key that is not swept", condition.value.key()),
                                suggest(name, swept));
  }
  return place;
}

[[noreturn]] void refuse_unswept_value(const Dimension& dimension, const Value& value) {
  std::vector<std::string> labels;
  labels.reserve(dimension.levels.size());
  for (const SweptValue& level : dimension.levels) labels.push_back(level.label);
  value.refuse(fmt::format("{} is {}, which is not among the swept values", value.key(), flow_text(value)),
               suggest(value.text(), labels));
}

}  // namespace

Exclusions::Exclusions(const Type& root, const Value& rules, const Study& written, const Study& current) {
  if (!rules || rules.kind() == Value::Kind::null || rules.kind() == Value::Kind::blank) return;
  for (const Value& rule : alternatives(rules)) {
    if (!rule.is_map() || rule.entries().empty()) {
      rule.refuse(fmt::format("{} is {}", rule.key(), rule.shown()),
                  "give swept keys and values, such as {policy: fifo}");
    }
    std::vector<Condition> conditions;
    for (const Entry& entry : rule.entries()) {
      Condition condition{.dimension = find_dimension(root, current, entry)};
      // The command line replaces dimensions in place, and adds new ones at the end.
      const Dimension& original =
          (condition.dimension < written.dimensions.size() ? written : current).dimensions[condition.dimension];
      for (const Value& value : alternatives(entry.value)) {
        const std::vector<int> levels = matching_levels(current.dimensions[condition.dimension], value);
        if (levels.empty() && matching_levels(original, value).empty()) refuse_unswept_value(original, value);
        condition.levels.insert(condition.levels.end(), levels.begin(), levels.end());
      }
      std::ranges::sort(condition.levels);
      conditions.push_back(std::move(condition));
    }
    const auto cannot_match = [](const Condition& condition) { return condition.levels.empty(); };
    if (std::ranges::none_of(conditions, cannot_match)) rules_.push_back(std::move(conditions));
  }
}

bool Exclusions::covers(std::span<const int> coordinates) const {
  return std::ranges::any_of(rules_, [&](const std::vector<Condition>& rule) {
    return std::ranges::all_of(rule, [&](const Condition& condition) {
      return std::ranges::binary_search(condition.levels, coordinates[condition.dimension]);
    });
  });
}

Value Exclusions::as_value(const Study& current) const {
  const Value blank;
  std::vector<Value> rules;
  for (const std::vector<Condition>& rule : rules_) {
    std::vector<Entry> entries;
    for (const Condition& condition : rule) {
      const Dimension& dimension = current.dimensions[condition.dimension];
      std::vector<Value> values;
      for (const int place : condition.levels) {
        const SweptValue& level = dimension.levels[place];
        values.push_back(dimension.has_labels ? blank.as_text(level.label) : level.assignments.front().written);
      }
      entries.push_back(
          {dimension.name(), values.size() == 1 && !values[0].is_list() ? values[0] : blank.as_list(values)});
    }
    rules.push_back(blank.as_map(std::move(entries)));
  }
  return rules.empty() ? blank : blank.as_list(rules);
}

}  // namespace farm::experiments
