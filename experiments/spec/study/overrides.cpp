#include <fmt/format.h>

#include <algorithm>

#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/study/study.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

/// Keeps only the levels that a label, or a list of labels, names. False if some name is not a label.
bool keep_labelled(Dimension& dimension, const Value& names) {
  if (!dimension.has_labels) return false;
  const std::vector<std::string> wanted = names.is_list() ? names.texts() : std::vector{names.text()};
  const auto is_wanted = [&](const SweptValue& level) {
    return std::ranges::find(wanted, level.label) != wanted.end();
  };
  if (wanted.empty() || std::ranges::count_if(dimension.levels, is_wanted) != std::ssize(wanted)) return false;
  std::erase_if(dimension.levels, [&](const SweptValue& level) { return !is_wanted(level); });
  return true;
}

void keep_variants(Study& study, const Value& names) {
  Dimension* variants = study.find("variant");
  if (variants == nullptr) names.refuse("the spec has no variants", "leave this option out");
  if (keep_labelled(*variants, names)) return;
  std::vector<std::string> labels;
  labels.reserve(variants->levels.size());
  for (const SweptValue& level : variants->levels) labels.push_back(level.label);
  names.refuse("no variant is named " + flow_text(names), suggest(names.text(), labels));
}

/// A list or a range gives several values, unless the key itself takes a list and this is one.
bool is_several(const KeyPath& key, const Value& value, bool is_swept) {
  if (!value.is_list() && !value.is_map()) return false;
  if (value["from"] && value["to"]) return true;
  if (value.is_map()) {
    const bool takes_no_map = key.type->fields.empty() && !key.type->item;
    const auto is_label = [&](const Entry& entry) { return key.type->known_names && entry.value.is_map(); };
    return is_swept && (takes_no_map || std::ranges::any_of(value.entries(), is_label));
  }
  const bool takes_list = key.type->form == Form::list || (key.type->form == Form::record && key.type->field("low"));
  return !takes_list || (!value.entries().empty() && value.entries().front().value.is_list());
}

/// Whether some swept key or variant sets a key that `holds`.
template <class Holds>
bool any_varied_key(const Study& study, Holds holds) {
  return std::ranges::any_of(study.dimensions, [&](const Dimension& dimension) {
    if (dimension.key) return holds(*dimension.key);
    return std::ranges::any_of(dimension.levels, [&](const SweptValue& level) {
      return std::ranges::any_of(level.assignments, [&](const Assignment& one) { return holds(*one.key); });
    });
  });
}

void set_one_value(const Type& root, const KeyPath& key, const Value& value, Study& study) {
  const auto shared = std::make_shared<const KeyPath>(key);
  SweptValue level = read_level(shared, value);
  if (Dimension* swept = study.find(key.dotted())) {
    *swept = {.key = shared, .levels = {std::move(level)}, .is_fixed = swept->is_fixed};
    return;
  }
  const bool is_in_policy = key.steps.size() > 1 && key.steps.front() == "policy";
  const auto is_around = [&](const KeyPath& other) { return key.is_within(other) && !other.is_within(key); };
  if (is_in_policy || any_varied_key(study, is_around)) {
    // Another part makes another policy, which its label alone would hide; so that gets a column.
    study.dimensions.push_back({.key = shared,
                                .levels = {std::move(level)},
                                .is_fixed = !is_in_policy || key.steps.size() > 2 || key.type->form != Form::word});
    return;
  }
  if (any_varied_key(study, [&](const KeyPath& other) { return other.is_within(key); })) {
    study.notes.push_back(
        fmt::format("--set {} gives the base value only; the sweep and the variants still apply", key.dotted()));
  }
  study.base = with_key(root, study.base, key, level.assignments.front().checked);
  if (key.dotted() == "policy") study.written_policy = value;
}

void set_key(const Type& root, const KeyPath& key, const Value& value, bool is_sweep, Study& study) {
  Dimension* swept = study.find(key.dotted());
  if (swept != nullptr && keep_labelled(*swept, value)) return;
  if (!is_sweep && !is_several(key, value, swept != nullptr)) return set_one_value(root, key, value, study);
  Dimension dimension = read_dimension(key, value, study.base);
  if (swept != nullptr) {
    *swept = std::move(dimension);
  } else {
    study.dimensions.push_back(std::move(dimension));
  }
}

}  // namespace

void apply_override(const Type& root, const std::string& text, Study& study) {
  std::string_view written = text;
  const std::string key(trimmed(take_until(written, '=')));
  const std::string place = "--set " + key;
  if (key.empty() || text.find('=') == std::string::npos) {
    throw InputError(fmt::format("--set is given {}", in_quotes(text)),
                     {.advice = "write KEY=VALUE, such as --set workload.load=0.9"});
  }
  // YAML would take a date format, such as %d/%m/%Y, for a directive.
  const std::string yaml = written.starts_with('%') ? "'" + std::string(written) + "'" : std::string(written);
  const Value value = read_yaml(yaml, {.step = key, .file = place});
  constexpr std::string_view sweep = "sweep.";
  const bool is_sweep = key.starts_with(sweep);
  if (key == "variant") return keep_variants(study, value);
  if (is_sweep || study.find(key) != nullptr) {
    return set_key(root, resolve_key(root, key.substr(is_sweep ? sweep.size() : 0), value), value, is_sweep, study);
  }
  for (const auto& [path, inner] : spread_keys(root, key, value)) set_key(root, path, inner, false, study);
}

}  // namespace farm::experiments
