#pragma once

#include <fmt/format.h>

#include <string>
#include <type_traits>
#include <variant>

#include "policies/api/registry.hpp"

namespace farm::policies {

/// An option's value as a spec could give it. A duration whose default is `never` has none.
inline std::string option_text(const OptionValue& value, std::string (*duration_text)(SimTime)) {
  return std::visit(
      [&](const auto& held) {
        if constexpr (std::is_same_v<decltype(held), const SimTime&>) {
          return held == never ? std::string("unset") : duration_text(held);
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

}  // namespace farm::policies
