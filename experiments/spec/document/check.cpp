#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "experiments/spec/document/key_path.hpp"
#include "experiments/spec/document/type.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

[[noreturn]] void refuse_type(const Type& type, const Value& value) {
  std::string advice = "give " + type.description();
  if (!type.example.empty()) advice += ", such as " + type.example;
  if (value.is_list() && !value.entries().empty() && !value.key().starts_with("sweep.")) {
    advice += "; to try several values, list them under sweep";
  }
  value.refuse(fmt::format("{} is {}", value.key(), value.shown()), advice);
}

Value check_amount(const Type& type, const Value& value) {
  if (std::ranges::find(type.words, value.text()) != type.words.end()) return value;
  const std::optional<double> amount = parse_amount(type, value.text());
  const Bounds& bounds = type.bounds;
  if (!amount || (bounds.excludes_least ? *amount <= bounds.least : *amount < bounds.least) ||
      (bounds.excludes_most ? *amount >= bounds.most : *amount > bounds.most)) {
    refuse_type(type, value);
  }
  // A large seed has more digits than a double.
  return value.as_text(type.form == Form::integer ? std::to_string(value.integer()) : amount_text(type.form, *amount));
}

Value check_flag(const Type& type, const Value& value) {
  std::string word = value.text();
  for (char& letter : word) letter = lower_case(letter);
  if (word == "true" || word == "yes" || word == "on") return value.as_text("true");
  if (word == "false" || word == "no" || word == "off") return value.as_text("false");
  refuse_type(type, value);
}

Value check_word(const Type& type, const Value& value) {
  if (std::ranges::find(type.words, value.text()) != type.words.end()) return value;
  value.refuse(fmt::format("unknown value {} for {}", value.shown(), value.key()), suggest(value.text(), type.words));
}

/// A path on the command line means what the shell completed, if there is such a file.
Value check_file(const Value& value) {
  std::error_code ignored;
  if (!value.is_from_command_line() || !std::filesystem::exists(value.text(), ignored)) return value;
  return value.as_text(std::filesystem::absolute(value.text()).string());
}

Value check_scalar(const Type& type, const Value& value) {
  if (!value.is_text() || value.text().empty()) refuse_type(type, value);
  if (type.is_amount()) return check_amount(type, value);
  if (type.form == Form::flag) return check_flag(type, value);
  if (type.form == Form::word) return check_word(type, value);
  return type.form == Form::file ? check_file(value) : value;
}

Value check_fields(const Type& type, const Value& value) {
  if (value.is_text() && !type.short_form.empty()) return check_fields(type, value.as_map({{type.short_form, value}}));
  if (!value.is_map()) refuse_type(type, value);
  for (const Entry& entry : value.entries()) {
    if (type.field(entry.name) == nullptr) refuse_unknown_key(type, entry.name, entry.value);
  }
  std::vector<Entry> checked;
  for (const Key& key : type.fields) {
    const Value& given = value[key.name];
    if (given && given.kind() != Value::Kind::null) {
      checked.push_back({key.name, check(key.type, given)});
    } else if (key.checked_preset && key.is_filled) {
      checked.push_back({key.name, key.checked_preset});
    }
  }
  if (type.form == Form::one_of && checked.size() != 1) {
    value.refuse(fmt::format("{} has {} keys", value.key(), checked.size()),
                 fmt::format("give exactly one of {}", fmt::join(type.field_names(), ", ")));
  }
  return value.as_map(std::move(checked));
}

Value check_list(const Type& type, const Value& value) {
  if (!value.is_list()) return check_list(type, value.as_list({value}));
  std::vector<Value> items;
  for (const Entry& entry : value.entries()) items.push_back(check(*type.item, entry.value));
  if (type.is_set) {
    std::ranges::sort(items, {}, &Value::text);
    items.erase(std::unique(items.begin(), items.end()), items.end());
  }
  std::set<std::string> names;
  for (const Value& item : items) {
    const Value& name = item["name"];
    if (name && !names.insert(name.text()).second) {
      name.refuse(fmt::format("two entries of {} are named {}", value.key(), name.shown()), "give each its own name");
    }
  }
  return value.as_list(items);
}

Value check_names(const Type& type, const Value& value) {
  if (value.is_text() && type.allows_lone_item) return check(*type.item, value);
  if (!value.is_map()) refuse_type(type, value);
  std::vector<Entry> checked;
  std::set<std::string> names;
  for (const Entry& entry : value.entries()) {
    std::string name = checked_name(type, entry.name, entry.value);
    if (!names.insert(name).second) {
      entry.value.refuse_name(fmt::format("{} has {} twice", value.key(), name), "keep one of the two");
    }
    checked.push_back({std::move(name), check(*type.item, entry.value)});
  }
  return sorted_names(type, value.as_map(std::move(checked)));
}

}  // namespace

Value check(const Type& type, const Value& value) {
  Value full = type.expand ? type.expand(value) : value;
  if (type.form == Form::record || type.form == Form::one_of) return check_fields(type, full);
  if (type.form == Form::any) return full;
  if (type.form == Form::list) return check_list(type, full);
  if (type.form == Form::names) return check_names(type, full);
  return check_scalar(type, full);
}

Value sorted_names(const Type& type, const Value& map) {
  std::vector<Entry> entries(map.entries().begin(), map.entries().end());
  if (type.name_type) {
    std::ranges::sort(entries, {}, [&](const Entry& entry) { return *parse_amount(*type.name_type, entry.name); });
  } else {
    std::ranges::sort(entries, {}, &Entry::name);
  }
  return map.as_map(std::move(entries));
}

}  // namespace farm::experiments
