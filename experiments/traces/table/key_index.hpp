#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/workload/inputs/trace.hpp"

namespace farm::experiments::traces {

/// Numbers distinct keys in order of first use, in O(1) and with no allocation a key.
class KeyIndex {
 public:
  KeyIndex();

  std::int32_t add(std::string_view key);
  std::optional<std::int32_t> find(std::string_view key) const;
  const TextColumn& keys() const;
  std::int32_t size() const { return static_cast<std::int32_t>(keys().size()); }

 private:
  struct State;
  std::unique_ptr<State, void (*)(State*)> state_;
};

}  // namespace farm::experiments::traces
