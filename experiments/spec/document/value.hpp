#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model/units.hpp"

namespace farm::experiments {

/// Where a value was written.
struct Origin {
  std::shared_ptr<const Origin> parent;  ///< Null for the document, whose `file` serves all below it.
  std::string step;                      ///< From the parent: a key, or an index in brackets.
  std::string file;
  int line = 0;  ///< From 1; 0 on the command line.
  int column = 0;
  int name_column = 0;  ///< Of its key, if that is on the same line.
};

struct Entry;

/// A part of a spec. Immutable and cheap to copy: changed copies share all that they have in common.
///
/// It holds text as written until `check` (type.hpp) has given it its one spelling; only then may it be read as a
/// number, a duration and so on.
class Value {
 public:
  enum class Kind : std::uint8_t {
    absent,
    blank,  ///< Nothing after the colon.
    null,   ///< Spelled out, to ask for the default.
    text,
    list,
    map,
  };

  Value() = default;
  Value(Kind kind, std::string text, std::vector<Entry> entries, std::shared_ptr<const Origin> origin);

  /// New values that count as written where this one was.
  Value as_text(std::string text) const;
  Value as_list(const std::vector<Value>& items) const;
  Value as_map(std::vector<Entry> entries) const;
  Value placed_at(std::shared_ptr<const Origin> origin) const;
  /// This map with an entry set, or removed if `value` is absent.
  Value with(std::string_view name, const Value& value) const;

  Kind kind() const;
  explicit operator bool() const { return kind() != Kind::absent; }
  bool is_text() const { return kind() == Kind::text; }
  bool is_list() const { return kind() == Kind::list; }
  bool is_map() const { return kind() == Kind::map; }

  const std::string& text() const;
  /// Of a map, or of a list, whose entries have no names.
  std::span<const Entry> entries() const;
  std::vector<std::string> names() const;
  /// Absent if there is no such entry, or if this is no map.
  const Value& operator[](std::string_view name) const;
  /// Refuses a map without the entry.
  const Value& need(std::string_view name) const;

  double number() const;
  std::int64_t integer() const;
  SimTime duration() const;
  MiB memory() const;
  bool is_on() const { return text() == "true"; }
  std::vector<std::string> texts() const;

  /// Equal in content, wherever written and however a map is ordered.
  bool operator==(const Value& other) const;

  /// Null for a default.
  const std::shared_ptr<const Origin>& origin() const { return origin_; }
  bool is_from_command_line() const { return origin_ && origin_->line == 0; }
  /// The full dotted key under which it was written, such as "sweep.policy[2]".
  std::string key() const;
  /// "file:line:column", or the command-line option.
  std::string place() const;
  /// How a message names what was found: the text in quotes, "a list", ...
  std::string shown() const;

  /// Throw InputError at this value, or at its key.
  [[noreturn]] void refuse(const std::string& found, std::string advice) const;
  [[noreturn]] void refuse_name(const std::string& found, std::string advice) const;

 private:
  struct Content;
  std::shared_ptr<const Content> content_;
  std::shared_ptr<const Origin> origin_;
};

struct Entry {
  std::string name;
  Value value;
};

}  // namespace farm::experiments
