#include "experiments/runner/store/run_key.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "engine/run/simulate.hpp"

namespace farm::experiments {

std::uint64_t hash_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string with_rules(const std::string& settings) {
  return fmt::format("rules_version = {}\n{}", rules_version, settings);
}

}  // namespace farm::experiments
