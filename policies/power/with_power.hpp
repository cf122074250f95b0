#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "engine/effects/power/power.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {

Part first_fit_placement();

/// Declares a placement that `make(view, power, options)` makes. With power off it has nothing to go by, and is
/// first-fit.
template <class Make>
Part power_placement(std::string_view name, std::string_view summary, Make make, std::vector<Option> options = {}) {
  const auto or_first_fit = [make](const View& view, const Options& values) -> std::unique_ptr<Placement> {
    if (const auto* power = view.find<Power>()) return make(view, *power, values);
    return std::get<Maker<Placement>>(first_fit_placement().make)(view, {});
  };
  return {name, summary, Maker<Placement>(or_first_fit), std::move(options), "power"};
}

}  // namespace farm::policies
