#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/model/errors.hpp"
#include "experiments/spec/document/type.hpp"

// Dotted keys, such as "cluster.nodes.new.count".
namespace farm::experiments {

/// A dotted key that the declarations know.
struct KeyPath {
  std::vector<std::string> steps;
  const Type* type = nullptr;
  Value where;  ///< The value that it was written with.

  std::string dotted() const;
  /// Whether this key lies inside the other, or is the same.
  bool is_within(const KeyPath& other) const;
};

/// Refuses a key that `root` does not have, at `where`. The path points into `root`.
KeyPath resolve_key(const Type& root, std::string_view dotted, const Value& where);

/// A checked spec with a checked value at the key. An absent value restores the default.
Value with_key(const Type& root, const Value& spec, const KeyPath& key, const Value& value);

/// The deepest value on the way to the key that someone wrote.
Value nearest_written(const Value& spec, std::string_view dotted);

/// A name in a map of names, in its one spelling.
std::string checked_name(const Type& names, const std::string& name, const Value& where);

/// A key that is not one of its map's fields. It may be one of another map's.
class UnknownKey : public InputError {
 public:
  UnknownKey(const InputError& error, std::string name, bool is_near_a_key)
      : InputError(error), name_(std::move(name)), is_near_a_key_(is_near_a_key) {}
  const std::string& name() const { return name_; }
  /// Whether the map that holds it has a key of much the same spelling, which the advice then names.
  bool is_near_a_key() const { return is_near_a_key_; }

 private:
  std::string name_;
  bool is_near_a_key_;
};

/// `prefix` is what was written before the name in a dotted key.
[[noreturn]] void refuse_unknown_key(const Type& record, const std::string& name, const Value& where,
                                     const std::string& prefix = {});

struct DeclaredKey {
  std::string dotted;  ///< With `*` for any entry of a list or of a map of names.
  const Key* key;
};
/// Every key below a type, each before those inside it.
std::vector<DeclaredKey> declared_keys(const Type& root);

}  // namespace farm::experiments
