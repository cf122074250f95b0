#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "experiments/traces/table/table.hpp"

namespace farm::experiments::traces {

/// Gives `take` each object of a file that is one JSON array, and holds only one at a time. Any fault, whether in the
/// file or thrown by `take`, becomes an InputError that counts the objects as `noun`s and ends in `advice`.
void read_json_log(Table& table, std::string_view noun, const std::string& advice,
                   const std::function<void(const nlohmann::json&)>& take);

}  // namespace farm::experiments::traces
