#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace farm::experiments {

std::uint64_t hash_of(std::string_view bytes);

/// Settings as they are stored: with the version of the simulation's rules, and the builds of any own metrics.
std::string with_rules(const std::string& settings);
/// Stored settings without those metrics, which shape no schedule.
std::string_view without_own_metrics(std::string_view settings);

/// A run's identity, which stays the same when a sweep grows around it.
struct RunKey {
  static constexpr int probe = -1;

  std::uint64_t settings = 0;  ///< The hash of all that shapes the results of its cell.
  int replication = 0;         ///< Or `probe`.

  auto operator<=>(const RunKey&) const = default;
};

}  // namespace farm::experiments
