#include "engine/model/random.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <string>

namespace farm {
namespace {

unsigned __int128 state_for(Seed seed, std::string_view purpose) {
  const std::string key = fmt::format("{} {} {}", seed.value, seed.replication, purpose);
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return (static_cast<unsigned __int128>(hash.high64) << 64) | hash.low64;
}

}  // namespace

Random::Random(Seed seed, std::string_view purpose) : Random(state_for(seed, purpose)) {}

}  // namespace farm
