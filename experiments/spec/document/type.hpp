#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/run/simulate.hpp"
#include "experiments/spec/document/value.hpp"

// Declarations of spec keys. Checking, `farm list keys`, the resolved spec and a run's identity all follow from them.
namespace farm::experiments {

enum class Form : std::uint8_t {
  text,
  file,  ///< A path, which counts in a run's identity by its content.
  word,  ///< One of `words`.
  flag,
  number,
  integer,
  duration,
  memory,
  record,  ///< A map of `fields`.
  one_of,  ///< A map with exactly one of `fields`.
  list,    ///< Of `item`s; a lone one needs no brackets. Records are addressed by their `name`, or their place from 0.
  names,   ///< A map from any names to `item`s, kept sorted.
  any,     ///< Kept as written, for its reader to check.
};

/// Bounds of an amount, in seconds for a duration and MiB for memory.
struct Bounds {
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  bool excludes_least = false;
  bool excludes_most = false;
};
inline constexpr Bounds positive{.excludes_least = true};

struct Key;

/// The values that a key takes.
struct Type {
  Form form = Form::text;
  std::string unit;  ///< Of a number; a "share" may be written as a percentage.
  Bounds bounds;
  std::vector<std::string> words;  ///< An amount may be one of these instead.
  std::vector<Key> fields;
  std::string short_form;  ///< The field that a lone scalar stands for.
  std::shared_ptr<const Type> item;
  std::shared_ptr<const Type> name_type;  ///< If the names of a map are amounts.
  bool is_set = false;                    ///< A list whose order and repeats mean nothing.
  bool is_folder = false;  ///< Text that names a folder of profiles, which counts in a run's identity by its files.
  bool allows_lone_item = false;  ///< A map of names that may be one scalar instead.
  /// Rewrites shorthand in the full form, which it must leave as it is.
  std::function<Value(const Value&)> expand;
  /// The names that a map of names may hold in this spec.
  std::function<std::vector<std::string>(const Value& spec)> known_names;
  /// Given to a type that needs its own explanation, such as "distribution". Lists of keys do not look inside it.
  std::string title;
  std::string example;

  bool is_amount() const { return form >= Form::number && form <= Form::memory; }
  const Key* field(std::string_view name) const;
  std::vector<std::string> field_names() const;
  /// The type that a lone scalar is read as.
  const Type& scalar_type() const;
  /// Such as "a number above 0".
  std::string description() const;
};

/// The one declaration of a spec key.
struct Key {
  std::string name;
  Type type;
  std::string meaning;
  /// The default, as YAML. A value equal to it stays out of a run's identity, so a new key disturbs no stored run, and
  /// a change of default must raise `rules_version`.
  std::string preset;
  std::string otherwise;    ///< Without a `preset`: in words, what holds if the key is left out.
  bool is_filled = true;    ///< Whether checking puts the default in place of a key that is left out.
  bool in_scenario = true;  ///< Whether the key counts in a scenario's identity.
  Value checked_preset;     ///< Set by `record_type`.
};

/// Sets the key's `checked_preset`.
void check_preset(Key& key);

Type text_type();
Type file_type();
Type flag_type();
Type word_type(std::vector<std::string> words);
Type number_type(std::string unit, Bounds bounds = {});
Type integer_type(std::string unit, Bounds bounds = {});
Type duration_type(Bounds bounds = {});
Type memory_type(Bounds bounds = {});
Type record_type(std::vector<Key> fields, std::string short_form = {});
Type one_of_type(std::vector<Key> fields, std::string short_form = {});
Type list_type(Type item);
Type set_type(Type item);
Type names_type(Type item);
/// An amount that may be a word instead.
Type or_word(Type amount, std::string word);

/// The value in its one spelling, with shorthand expanded and defaults filled in. Refuses one that is not of the type.
/// A key that has no default and is left out stays absent: whoever needs it says so with `Value::need`.
Value check(const Type& type, const Value& value);

/// Text as an amount of the type's form, whatever its bounds: in seconds for a duration and MiB for memory.
std::optional<double> parse_amount(const Type& type, std::string_view text);
/// The one spelling of an amount.
std::string amount_text(Form form, double amount);
/// A map of names in its one order.
Value sorted_names(const Type& type, const Value& map);

/// The enumerator in the place that a checked word has among `words`.
template <class Enum>
Enum word_as(const Value& word, const std::vector<std::string>& words) {
  std::size_t place = 0;
  while (words.at(place) != word.text()) ++place;
  return static_cast<Enum>(place);
}

}  // namespace farm::experiments
