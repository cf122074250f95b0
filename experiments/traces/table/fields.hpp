#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/traces/table/column_reader.hpp"

// farm's fields, and the names under which a file may have them.
namespace farm::experiments::traces {

/// One of farm's fields, of a job or of a node.
struct Field {
  std::string_view name;
  Kind kind = Kind::text;
  std::string_view in_kubectl{};  ///< Another name for it, in a table whose first column is NAME or NODE.

  /// The name to look for among those of a header.
  std::string_view name_among(const std::vector<std::string>& names) const;
};

/// Throws InputError, about the spec's `key`, if there is none.
const Field& field_named(std::span<const Field> fields, std::string_view name, std::string_view key = {});

/// "#Job ID" and "job_id" both give "jobid".
std::string plain_name(std::string_view name);

/// The unit that a name such as "duration (ms)", "memory_gib" or "Hours" ends in, if it suits `kind`.
std::string_view unit_in_name(std::string_view name, Kind kind);

/// The places of the columns with that name. With a `kind`, a unit may follow the name.
std::vector<int> places_of(const std::vector<std::string>& names, std::string_view wanted, Kind kind = Kind::text);

}  // namespace farm::experiments::traces
