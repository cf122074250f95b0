#include "experiments/runner/store/run_key.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "engine/run/simulate.hpp"
#include "experiments/host/host.hpp"

namespace farm::experiments {

std::uint64_t hash_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string with_rules(const std::string& settings) {
  std::string metrics;
  for (const OwnMetric& metric : host().metrics) {
    metrics += fmt::format("metric.{0} = {0}@{1}\n", metric.quantity.name, metric.build);
  }
  return fmt::format("{}rules_version = {}\n{}", metrics, rules_version, settings);
}

std::string_view without_own_metrics(std::string_view settings) {
  while (settings.starts_with("metric.") && settings.find('\n') != std::string_view::npos) {
    settings.remove_prefix(settings.find('\n') + 1);
  }
  return settings;
}

}  // namespace farm::experiments
