#include "experiments/traces/table/key_index.hpp"

#include <tsl/robin_set.h>
#include <xxhash.h>

namespace farm::experiments::traces {

struct KeyIndex::State {
  /// A key's number is hashed and compared as the key itself.
  struct ByText {
    using is_transparent = void;
    const TextColumn* keys;

    std::string_view text(std::int32_t number) const { return (*keys)[number]; }
    static std::string_view text(std::string_view key) { return key; }
  };
  struct Hash : ByText {
    std::size_t operator()(auto key) const { return XXH3_64bits(text(key).data(), text(key).size()); }
  };
  struct Equal : ByText {
    bool operator()(auto one, auto other) const { return text(one) == text(other); }
  };
  static constexpr bool stores_hashes = true;

  TextColumn keys;
  tsl::robin_set<std::int32_t, Hash, Equal, std::allocator<std::int32_t>, stores_hashes> numbers{0, Hash{{&keys}},
                                                                                                 Equal{{&keys}}};
};

KeyIndex::KeyIndex() : state_(new State, [](State* state) { delete state; }) {}

std::int32_t KeyIndex::add(std::string_view key) {
  if (const auto number = find(key)) return *number;
  state_->keys.push_back(key);
  return *state_->numbers.insert(size() - 1).first;
}

std::optional<std::int32_t> KeyIndex::find(std::string_view key) const {
  const auto found = state_->numbers.find(key);
  return found == state_->numbers.end() ? std::nullopt : std::optional(*found);
}

const TextColumn& KeyIndex::keys() const { return state_->keys; }

}  // namespace farm::experiments::traces
