#include "experiments/spec/document/key_path.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

/// "nodes[0].count" is "nodes.0.count".
std::vector<std::string> split_key(std::string_view dotted) {
  std::vector<std::string> steps(1);
  for (const char letter : dotted) {
    if (letter == '.' || letter == '[') {
      steps.emplace_back();
    } else if (letter != ']') {
      steps.back() += letter;
    }
  }
  return steps;
}

/// The place of a list's entry with that name or number, or else the list's size.
std::size_t find_item(const Value& list, const std::string& step) {
  const std::span<const Entry> items = list.entries();
  std::size_t place =
      std::ranges::find(items, step, [](const Entry& item) { return item.value["name"].text(); }) - items.begin();
  if (place < items.size()) return place;
  for (place = 0; place < items.size() && std::to_string(place) != step;) ++place;
  return place;
}

Value replaced(const Type& type, const Value& old, std::span<const std::string> steps, const KeyPath& key,
               const Value& value);

Value replaced_in_list(const Type& type, const Value& list, std::span<const std::string> steps, const KeyPath& key,
                       const Value& value) {
  std::vector<Value> items;
  std::vector<std::string> known;
  for (const Entry& item : list.entries()) {
    known.push_back(item.value["name"] ? item.value["name"].text() : std::to_string(items.size()));
    items.push_back(item.value);
  }
  const std::size_t place = find_item(list, steps.front());
  if (place == items.size()) {
    key.where.refuse_name(fmt::format("nothing is named {} in {}", in_quotes(steps.front()), key.where.key()),
                          suggest(steps.front(), known));
  }
  const Value name = items[place]["name"];
  items[place] = replaced(*type.item, items[place], steps.subspan(1), key, value);
  if (!items[place]) {
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(place));
  } else if (name && !items[place]["name"]) {
    items[place] = items[place].with("name", name);
  }
  return list.as_list(items);
}

Value replaced(const Type& type, const Value& old, std::span<const std::string> steps, const KeyPath& key,
               const Value& value) {
  if (steps.empty()) return value;
  if (type.form == Form::list) return replaced_in_list(type, old, steps, key, value);
  if (!old && !value) return old;
  const std::string& step = steps.front();
  Value map = old.is_map() ? old : key.where.as_map({});
  if (type.form == Form::names) {
    return sorted_names(type, map.with(step, replaced(*type.item, map[step], steps.subspan(1), key, value)));
  }
  const Key& field = *type.field(step);
  Value inner = replaced(field.type, map[step], steps.subspan(1), key, value);
  if (type.form == Form::one_of) return inner ? map.as_map({{step, inner}}) : map[step] ? Value() : old;
  if (!old) map = check(type, map);
  return map.with(step, inner || !field.is_filled ? inner : field.checked_preset);
}

void collect_keys(const Type& type, const std::string& prefix, std::vector<DeclaredKey>& keys) {
  if (!type.title.empty()) return;
  if (type.item) collect_keys(*type.item, prefix + "*.", keys);
  for (const Key& key : type.fields) {
    keys.push_back({prefix + key.name, &key});
    collect_keys(key.type, prefix + key.name + ".", keys);
  }
}

}  // namespace

std::string KeyPath::dotted() const { return fmt::format("{}", fmt::join(steps, ".")); }

bool KeyPath::is_within(const KeyPath& other) const {
  return steps.size() >= other.steps.size() && std::equal(other.steps.begin(), other.steps.end(), steps.begin());
}

KeyPath resolve_key(const Type& root, std::string_view dotted, const Value& where) {
  KeyPath path{.type = &root, .where = where};
  const std::vector<std::string> steps = split_key(dotted);
  for (std::string step : steps) {
    const Type& type = *path.type;
    if (type.form == Form::names) step = checked_name(type, step, where);
    if (type.form == Form::list && type.item->field(step) != nullptr && path.steps.size() + 1 == steps.size()) {
      where.refuse_name(fmt::format("{} does not say which entry of {} it means", where.key(), path.dotted()),
                        fmt::format("write {0}.NAME.{1}, or {0}.0.{1} for the first", path.dotted(), step));
    }
    if (type.item) {
      path.type = type.item.get();
    } else if (const Key* field = type.field(step)) {
      path.type = &field->type;
    } else if (!type.fields.empty()) {
      refuse_unknown_key(type, step, where, path.steps.empty() ? "" : path.dotted() + ".");
    } else {
      where.refuse_name(fmt::format("unknown key {} in {}", in_quotes(step), where.key()),
                        fmt::format("{} is {}, and has no keys", path.dotted(), type.description()));
    }
    path.steps.push_back(std::move(step));
  }
  return path;
}

Value with_key(const Type& root, const Value& spec, const KeyPath& key, const Value& value) {
  return replaced(root, spec, key.steps, key, value);
}

Value nearest_written(const Value& spec, std::string_view dotted) {
  Value written = spec;
  Value reached = spec;
  for (const std::string& step : split_key(dotted)) {
    const std::size_t place = reached.is_list() ? find_item(reached, step) : reached.entries().size();
    reached = Value(place < reached.entries().size() ? reached.entries()[place].value : reached[step]);
    if (reached.origin()) written = reached;
  }
  return written;
}

std::string checked_name(const Type& names, const std::string& name, const Value& where) {
  if (name.empty()) where.refuse_name(fmt::format("a name is empty in {}", where.key()), "give it a name");
  if (!names.name_type) return name;
  try {
    return check(*names.name_type, where.as_text(name)).text();
  } catch (const InputError& error) {
    where.refuse_name(fmt::format("unusable value {} in {}", in_quotes(name), where.key()), error.detail().advice);
  }
}

void refuse_unknown_key(const Type& record, const std::string& name, const Value& where, const std::string& prefix) {
  const std::vector<std::string> known = record.field_names();
  const std::string* nearest = nearest_name(name, known);
  std::string advice =
      nearest != nullptr ? fmt::format("did you mean \"{}{}\"?", prefix, *nearest) : suggest(name, known);
  if (name.find_first_of(": =") != std::string::npos) advice = "write key: value, with a space after the colon";
  if (!name.empty() && holds_only(name, "0123456789.")) {
    advice = "a comma ends a value here: write numbers like 0.8 and 20000, and lists in [ ]";
  }
  if (name.starts_with("\u00a0")) advice = "this line is indented with no-break spaces; retype them";
  const std::string key = where.key();
  try {
    where.refuse_name(fmt::format("unknown key {}{}", in_quotes(name), key == name ? "" : " in " + key), advice);
  } catch (const InputError& error) {
    throw UnknownKey(error, name, nearest != nullptr);
  }
}

std::vector<DeclaredKey> declared_keys(const Type& root) {
  std::vector<DeclaredKey> keys;
  collect_keys(root, "", keys);
  return keys;
}

}  // namespace farm::experiments
