#pragma once

#include <string>
#include <string_view>

namespace farm::experiments::traces {

/// For the start of a file in which no format was found. If it is a kind of log that farm knows and does not read,
/// throws an InputError that says what it is and what to do.
void refuse_unread_log(std::string_view beginning, const std::string& file);

}  // namespace farm::experiments::traces
