#include "experiments/spec/document/type.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "experiments/spec/document/yaml.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

std::string bounds_text(const Type& type) {
  const Bounds& bounds = type.bounds;
  const bool has_least = std::isfinite(bounds.least) && (bounds.least != 0 || bounds.excludes_least ||
                                                         type.form == Form::number || type.form == Form::integer);
  const bool has_most = std::isfinite(bounds.most);
  const std::string least = has_least ? amount_text(type.form, bounds.least) : "";
  const std::string most = has_most ? amount_text(type.form, bounds.most) : "";
  if (has_least && has_most && !bounds.excludes_least && !bounds.excludes_most) {
    return fmt::format(" from {} to {}", least, most);
  }
  std::string text;
  if (has_least) text = (bounds.excludes_least ? " above " : " of at least ") + least;
  if (has_most)
    text += fmt::format("{} {} {}", has_least ? " and" : "", bounds.excludes_most ? "below" : "up to", most);
  return text;
}

}  // namespace

const Key* Type::field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &Key::name);
  return found == fields.end() ? nullptr : &*found;
}

std::vector<std::string> Type::field_names() const {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Key& key : fields) names.push_back(key.name);
  return names;
}

const Type& Type::scalar_type() const { return short_form.empty() ? *this : field(short_form)->type.scalar_type(); }

std::string Type::description() const {
  if (!title.empty()) return title;
  const std::string rest = is_amount() ? bounds_text(*this) + (words.empty() ? "" : ", or " + words.front()) : "";
  switch (form) {
    case Form::any: return "any value";
    case Form::text: return "text";
    case Form::file: return "a path";
    case Form::word: return fmt::format("one of {}", fmt::join(words, ", "));
    case Form::flag: return "true or false";
    case Form::number: return "a number" + rest;
    case Form::integer: return "a whole number" + rest;
    case Form::duration: return "a duration" + rest;
    case Form::memory: return "an amount of memory" + rest;
    case Form::record: return short_form.empty() ? "a map" : scalar_type().description() + ", or a map";
    case Form::one_of: return fmt::format("a map with one of {}", fmt::join(field_names(), ", "));
    case Form::list: return "a list, each " + item->description();
    case Form::names:
      return (allows_lone_item ? item->description() + ", or " : "") + "names, each with " + item->description();
  }
  return "";
}

Type text_type() { return {.form = Form::text}; }
Type file_type() { return {.form = Form::file}; }
Type flag_type() { return {.form = Form::flag}; }
Type word_type(std::vector<std::string> words) { return {.form = Form::word, .words = std::move(words)}; }

Type number_type(std::string unit, Bounds bounds) {
  return {.form = Form::number, .unit = std::move(unit), .bounds = bounds};
}

Type integer_type(std::string unit, Bounds bounds) {
  return {.form = Form::integer, .unit = std::move(unit), .bounds = bounds};
}

Type duration_type(Bounds bounds) {
  return {.form = Form::duration, .bounds = bounds, .example = "90s or 1.5h; the units are ms, s, min, h and d"};
}

Type memory_type(Bounds bounds) { return {.form = Form::memory, .bounds = bounds, .example = "80GiB, with its unit"}; }

void check_preset(Key& key) {
  if (key.preset.empty()) return;
  const bool is_scalar = key.preset.find_first_of("[{") != 0;
  key.checked_preset =
      check(key.type, is_scalar ? Value().as_text(key.preset) : read_yaml(key.preset, {}).placed_at({}));
}

Type record_type(std::vector<Key> fields, std::string short_form) {
  for (Key& key : fields) check_preset(key);
  return {.form = Form::record, .fields = std::move(fields), .short_form = std::move(short_form)};
}

Type one_of_type(std::vector<Key> fields, std::string short_form) {
  return {.form = Form::one_of, .fields = std::move(fields), .short_form = std::move(short_form)};
}

Type list_type(Type item) { return {.form = Form::list, .item = std::make_shared<const Type>(std::move(item))}; }

Type set_type(Type item) {
  Type type = list_type(std::move(item));
  type.is_set = true;
  return type;
}

Type names_type(Type item) { return {.form = Form::names, .item = std::make_shared<const Type>(std::move(item))}; }

Type or_word(Type amount, std::string word) {
  amount.words.push_back(std::move(word));
  return amount;
}

std::optional<double> parse_amount(const Type& type, std::string_view text) {
  if (type.form == Form::duration) {
    const std::optional<SimTime> time = parse_duration(text);
    return time ? std::optional(to_seconds(*time)) : std::nullopt;
  }
  if (type.form == Form::memory) return parse_number(text) == 0.0 ? std::optional<MiB>(0) : parse_memory(text);
  if (type.form == Form::integer) return parse_integer(text);
  if (type.form != Form::number) return std::nullopt;
  if (type.unit != "share" || !text.ends_with('%')) return parse_number(text);
  // Shifting the decimal point gives exactly the number that 0.007 does; dividing 0.7 by 100 does not.
  return parse_number(fmt::format("{}e-2", text.substr(0, text.size() - 1)));
}

std::string amount_text(Form form, double amount) {
  if (form == Form::duration) return duration_text(from_seconds(amount));
  if (form == Form::memory) return memory_text(std::llround(amount));
  return fmt::format("{}", amount + 0.0);  // The sum turns -0 into 0.
}

}  // namespace farm::experiments
