#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "experiments/spec/document/key_path.hpp"
#include "experiments/spec/document/type.hpp"

// A spec between reading and expanding: a checked base, and the ways in which its cells differ from it.
namespace farm::experiments {

/// A value for a dotted key.
struct Assignment {
  std::shared_ptr<const KeyPath> key;
  Value written;
  Value checked;  ///< Absent for null, which restores the default.
};

/// One value of a swept key, or one variant.
struct SweptValue {
  std::string label;
  std::optional<double> number;
  std::vector<Assignment> assignments;
};

/// A swept key, or the variants.
struct Dimension {
  std::shared_ptr<const KeyPath> key;  ///< Null for the variants.
  std::vector<SweptValue> levels;
  bool has_labels = false;  ///< Written as a map.
  /// A single value from the command line that must be applied after the swept ones. It gets no column.
  bool is_fixed = false;

  std::string name() const { return key ? key->dotted() : "variant"; }
  bool is_of_policy() const { return key && key->steps.front() == "policy"; }
};

struct Study {
  Value base;
  Value written_policy;  ///< The base's.
  std::vector<Dimension> dimensions;
  std::vector<std::string> notes;

  /// Null if nothing of that name is swept.
  Dimension* find(std::string_view name);
};

/// The keys of a spec that make its dimensions and exclusions, and so are in no section.
std::vector<Key> sweep_keys();

/// Checks the base, the sweep and the variants of a document.
Study read_study(const Type& root, const Value& document);

/// From a list, a range, or a map of labels.
Dimension read_dimension(const KeyPath& key, const Value& values, const Value& base);
/// One value, labelled as it is written.
SweptValue read_level(const std::shared_ptr<const KeyPath>& key, const Value& value);

/// What `key: value` sets in a variant or on the command line. A map given to a section sets each of its keys, and
/// leaves the others as they are.
std::vector<std::pair<KeyPath, Value>> spread_keys(const Type& root, const std::string& key, const Value& value);

/// Applies a "KEY=VALUE" from the command line.
void apply_override(const Type& root, const std::string& text, Study& study);

/// Refuses a key that is both swept and set by a variant, and more combinations than `most_cells`.
void check_dimensions(const Study& study);

}  // namespace farm::experiments
