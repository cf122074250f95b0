#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <string_view>

#include "engine/model/errors.hpp"

namespace farm {

/// Throws InputError unless `low <= value <= high`. `what` names the value if the key alone does not.
inline void require_within(double value, double low, double high, const std::string& key,
                           std::string_view what = "it") {
  if (value >= low && value <= high) return;
  throw InputError(fmt::format("{} is {:.12g}, and must be from {:.12g} to {:.12g}", what, value, low, high),
                   {.key = key});
}

inline void require_positive(double value, const std::string& key, std::string_view what = "it") {
  if (value > 0 && std::isfinite(value)) return;
  throw InputError(fmt::format("{} is {:.12g}, and must be a positive number", what, value), {.key = key});
}

/// Throws InputError unless every item's weight is finite and not negative, and one is positive.
template <class Items, class WeightOf>
void require_weights(const Items& items, WeightOf weight_of, const std::string& key) {
  double total = 0;
  for (const auto& item : items) {
    require_within(weight_of(item), 0, 1e18, key, "a share");
    total += weight_of(item);
  }
  require_positive(total, key, "the sum of the shares");
}

template <class Items>
void require_weights(const Items& items, const std::string& key) {
  require_weights(
      items, [](const auto& item) { return item.weight; }, key);
}

}  // namespace farm
