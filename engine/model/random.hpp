#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace farm {

/// All that a run's random draws depend on.
struct Seed {
  std::uint64_t value = 1;
  std::uint32_t replication = 0;
};

/// A random stream, independent of those with another seed, replication or purpose, and the same on every platform.
class Random {
 public:
  Random(Seed seed, std::string_view purpose);
  explicit Random(unsigned __int128 state) : state_(state | 3) {}

  /// O'Neill's `pcg64_fast`. It is written out so that building a plug-in needs no library.
  std::uint64_t bits() {
    state_ *= (static_cast<unsigned __int128>(2549297995355413924) << 64) | 4865540595714422341;
    return std::rotr(static_cast<std::uint64_t>(state_ ^ (state_ >> 64)), static_cast<int>(state_ >> 122));
  }
  /// Uniform in (0, 1), never at either end.
  double uniform() { return (static_cast<double>(static_cast<std::int64_t>(bits() >> 12)) + 0.5) * 0x1p-52; }
  /// Uniform in 0 .. count - 1, to within count / 2^64.
  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>((static_cast<unsigned __int128>(bits()) * static_cast<std::uint64_t>(count)) >>
                                     64);
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (auto left = std::ssize(items); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  unsigned __int128 state_;
};

}  // namespace farm
