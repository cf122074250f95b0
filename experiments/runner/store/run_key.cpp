#include "experiments/runner/store/run_key.hpp"

#include <xxhash.h>

namespace farm::experiments {

std::uint64_t hash_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace farm::experiments
