#include "experiments/spec/study/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/plan.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

constexpr int most_range_values = 100'000;

bool is_range(const Value& values) {
  return values["from"].is_text() || values["step"].is_text() || values["to"].is_text();
}

std::vector<Value> range_values(const Type& swept, const Value& range) {
  Type amount = swept.scalar_type();
  if (!amount.is_amount()) {
    range.refuse(fmt::format("{} is a range, but the key takes {}", range.key(), swept.description()),
                 "list its values");
  }
  amount.words.clear();
  Type stride = amount;
  stride.bounds = positive;
  const Value checked = check(record_type({{"from", amount}, {"to", amount}, {"step", stride}}), range);
  const auto field = [&](std::string_view name) { return parse_amount(amount, checked.need(name).text()).value(); };
  const double from = field("from");
  const double to = field("to");
  const double step = field("step");
  constexpr double rounding = 1e-9;
  const double count = std::floor(std::abs(to - from) / step + rounding) + 1;
  if (count > most_range_values) {
    range.refuse(fmt::format("{} has {:.6g} values, and the limit is {}", range.key(), count, most_range_values),
                 "take a larger step");
  }
  std::vector<Value> values;
  for (int index = 0; index < count; ++index) {
    double value = from + std::copysign(index * step, to - from);
    // So that 0.1 + 2 * 0.1 is the 0.3 that a list would give.
    if (amount.form == Form::number && index > 0) {
      const int decimals = 12 - static_cast<int>(std::floor(std::log10(std::max(std::abs(from), std::abs(to)))));
      value = parse_number(fmt::format("{:.{}f}", value, std::max(decimals, 0))).value();
    }
    values.push_back(range.as_text(amount_text(amount.form, value)));
  }
  return values;
}

/// A map of labels that is really one value, or a sweep of the keys inside it, would otherwise be misread.
void check_label(const KeyPath& key, const Entry& entry, const Value& base) {
  const Type& type = *key.type;
  const std::vector<std::string> names = type.known_names ? type.known_names(base) : std::vector<std::string>{};
  // `fgd: easy+fgd` labels a policy by its part; only `fgd: {popularity: ...}` could be meant as that part's options.
  const bool is_part = key.dotted() == "policy" && type.field(entry.name) != nullptr &&
                       type.field(entry.name)->type.form == Form::record &&
                       std::ranges::none_of(entry.value.entries(), [&](const Entry& inner) {
                         return type.field(entry.name)->type.field(inner.name) != nullptr;
                       });
  const bool is_field =
      (type.field(entry.name) != nullptr && !is_part) || std::ranges::find(names, entry.name) != names.end();
  if (!is_field) return;
  entry.value.refuse_name(
      fmt::format("the label {} in {} is also a key of {}", in_quotes(entry.name), key.where.key(), key.dotted()),
      fmt::format("sweep {}.{} to vary that key, put a whole value in a list, or choose another label", key.dotted(),
                  entry.name));
}

Dimension read_variants(const Type& root, const Value& variants) {
  if (!variants.is_map() || variants.entries().empty()) {
    variants.refuse("variants is " + variants.shown(), "name each one, as in {today: {}, bigger: {KEY: VALUE}}");
  }
  Dimension dimension{.has_labels = true};
  for (const Entry& variant : variants.entries()) {
    const Value& changes = variant.value;
    if (changes.is_text() || changes.is_list()) {
      changes.refuse(fmt::format("{} is {}", changes.key(), changes.shown()), "give it a map of dotted keys, or {}");
    }
    SweptValue level{.label = variant.name};
    std::set<std::string> keys;
    for (const Entry& change : changes.entries()) {
      for (const auto& [key, value] : spread_keys(root, change.name, change.value)) {
        if (!keys.insert(key.dotted()).second)
          value.refuse_name(changes.key() + " sets " + key.dotted() + " twice", "keep one");
        level.assignments.push_back(read_level(std::make_shared<const KeyPath>(key), value).assignments.front());
      }
    }
    dimension.levels.push_back(std::move(level));
  }
  return dimension;
}

void read_sweep(const Type& root, const Value& sweep, Study& study) {
  if (sweep.is_text() || sweep.is_list()) {
    sweep.refuse("sweep is " + sweep.shown(), "give it a map of dotted keys, such as workload.load: [0.5, 0.7]");
  }
  for (const Entry& entry : sweep.entries()) {
    const KeyPath key = resolve_key(root, entry.name, entry.value);
    if (study.find(key.dotted()) != nullptr) entry.value.refuse_name(key.dotted() + " is swept twice", "keep one");
    study.dimensions.push_back(read_dimension(key, entry.value, study.base));
    check_dimensions(study);
  }
}

void check_varied_key(const KeyPath& key, const Study& study) {
  const std::string dotted = key.dotted();
  if (dotted == "name") key.where.refuse_name("name cannot vary, since a study has one results file", "remove it here");
  if (key.steps.front() == "metrics") {
    key.where.refuse_name("metrics cannot vary, since a study has one summary", "list them at the top level");
  }
  const auto is_swept = [&](const Dimension& other) {
    return other.key && other.key.get() != &key && other.key->steps == key.steps;
  };
  if (std::ranges::any_of(study.dimensions, is_swept)) {
    key.where.refuse_name(fmt::format("{} is swept, and also set by {}", dotted, key.where.key()),
                          "keep one of the two");
  }
}

}  // namespace

Dimension* Study::find(std::string_view name) {
  const auto found = std::ranges::find(dimensions, name, &Dimension::name);
  return found == dimensions.end() ? nullptr : &*found;
}

std::vector<Key> sweep_keys() {
  const auto titled = [](std::string title) { return Type{.title = std::move(title)}; };
  return {
      {"sweep", titled("dotted keys, each with a list, {from, to, step}, or labels with values"),
       "The keys to vary, by their dotted names. Every combination of their values is run"},
      {"variants", titled("names, each with a map of dotted keys"),
       "Named sets of changes, for keys that must vary together. They form one more swept key, called variant"},
      {"exclude", titled("a list of maps from swept keys to values or labels"),
       "Combinations of swept values to leave out"},
  };
}

SweptValue read_level(const std::shared_ptr<const KeyPath>& key, const Value& value) {
  if (value.kind() == Value::Kind::null) return {.label = "default", .assignments = {{key, value, {}}}};
  const Value checked = check(*key->type, value);
  SweptValue level{.label = value.is_text() ? value.text() : flow_text(value), .assignments = {{key, value, checked}}};
  const Type& scalar = key->type->scalar_type();
  if (value.is_text() && scalar.form != Form::memory) level.number = parse_amount(scalar, value.text());
  return level;
}

Dimension read_dimension(const KeyPath& key, const Value& values, const Value& base) {
  Dimension dimension{.key = std::make_shared<const KeyPath>(key), .has_labels = values.is_map() && !is_range(values)};
  if (values.entries().empty()) {
    const std::string example = values.is_text() ? fmt::format(", as in [{}]", values.text().substr(0, 80)) : "";
    values.refuse(fmt::format("{} is {}", values.key(), values.shown()),
                  "give it a list of values" + example + ", a range {from, to, step}, or a map of labels");
  }
  if (dimension.has_labels) {
    for (const Entry& entry : values.entries()) {
      check_label(key, entry, base);
      dimension.levels.push_back(
          {.label = entry.name, .assignments = read_level(dimension.key, entry.value).assignments});
    }
    return dimension;
  }
  const Value list = values.is_list() ? values : values.as_list(range_values(*key.type, values));
  std::set<std::string> seen;
  for (const Entry& entry : list.entries()) {
    const SweptValue& level = dimension.levels.emplace_back(read_level(dimension.key, entry.value));
    if (!seen.insert(level.number ? flow_text(level.assignments.front().checked) : level.label).second) {
      entry.value.refuse(fmt::format("{} has the value {} twice", values.key(), in_quotes(level.label)), "keep one");
    }
  }
  return dimension;
}

std::vector<std::pair<KeyPath, Value>> spread_keys(const Type& root, const std::string& key, const Value& value) {
  KeyPath path = resolve_key(root, key, value);
  const Type& type = *path.type;
  const bool is_section =
      (type.form == Form::record || (type.form == Form::names && type.item->form == Form::record)) && !type.expand &&
      type.short_form.empty();
  if (!is_section || value.entries().empty() || !value.is_map()) return {{std::move(path), value}};
  std::vector<std::pair<KeyPath, Value>> spread;
  for (const Entry& entry : value.entries()) {
    for (auto& inner : spread_keys(root, key + "." + entry.name, entry.value)) spread.push_back(std::move(inner));
  }
  return spread;
}

Study read_study(const Type& root, const Value& document) {
  if (!document.is_map()) {
    document.refuse(fmt::format("the spec is {}", document.shown()),
                    "a spec is a map with the keys cluster, workload and policy");
  }
  Type whole{.fields = sweep_keys()};
  Value base = document;
  for (const Key& key : whole.fields) base = base.with(key.name, {});
  for (const Key& key : root.fields) whole.fields.push_back({key.name});
  for (const Entry& entry : base.entries()) {
    if (whole.field(entry.name) == nullptr) refuse_unknown_key(whole, entry.name, entry.value);
  }
  Study study{.base = check(root, base), .written_policy = document["policy"]};
  read_sweep(root, document["sweep"], study);
  if (const Value& variants = document["variants"]; variants && variants.kind() != Value::Kind::null) {
    study.dimensions.push_back(read_variants(root, variants));
  }
  return study;
}

void check_dimensions(const Study& study) {
  double cells = 1;
  for (const Dimension& dimension : study.dimensions) {
    cells *= static_cast<double>(dimension.levels.size());
    if (cells > most_cells) {
      const Value& where = dimension.key ? dimension.key->where : study.base;
      where.refuse(
          fmt::format("with {}, the plan has {:.6g} cells, and the limit is {}", dimension.name(), cells, most_cells),
          "sweep fewer values, or split the study");
    }
    if (dimension.key) {
      check_varied_key(*dimension.key, study);
      continue;
    }
    for (const SweptValue& level : dimension.levels) {
      for (const Assignment& assignment : level.assignments) check_varied_key(*assignment.key, study);
    }
  }
}

}  // namespace farm::experiments
