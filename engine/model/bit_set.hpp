#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace farm {

/// A set of numbers below a fixed bound. Single updates are O(1), ranges cost one step per 64 numbers, and a search
/// one step per 4,096 that it skips.
class BitSet {
 public:
  static constexpr int none = -1;

  /// One spare word, always zero, ends every search for a gap.
  explicit BitSet(int bound) : words_(bound / 64 + 2), summary_(bound > few ? words_.size() / 64 + 1 : 0) {}

  bool contains(int number) const { return (words_[word_of(number)] & bit(number)) != 0; }

  void insert(int number) {
    words_[word_of(number)] |= bit(number);
    if (has_summary()) summary_[word_of(word_of(number))] |= bit(word_of(number));
  }

  void erase(int number) { erase_if(true, number); }
  /// Without a branch, for conditions that are hard to predict.
  void erase_if(bool condition, int number) {
    const int word = word_of(number);
    words_[word] &= ~(std::uint64_t{condition} << (number & 63));
    if (has_summary()) summary_[word_of(word)] &= ~(std::uint64_t{words_[word] == 0} << (word & 63));
  }

  /// Says whether all of the range was absent before.
  bool insert_range(int first, int count) {
    std::uint64_t present = 0;
    for_words(first, first + count, [&](int word, std::uint64_t mask) {
      present |= words_[word] & mask;
      words_[word] |= mask;
    });
    if (!has_summary()) return present == 0;
    for_words(word_of(first), word_of(first + count - 1) + 1,
              [&](int word, std::uint64_t mask) { summary_[word] |= mask; });
    return present == 0;
  }

  /// Says whether all of the range was present before.
  bool erase_range(int first, int count) {
    std::uint64_t absent = 0;
    for_words(first, first + count, [&](int word, std::uint64_t mask) {
      absent |= ~words_[word] & mask;
      words_[word] &= ~mask;
    });
    const int low = word_of(first);
    const int high = word_of(first + count - 1);
    const int first_zero = low + static_cast<int>(words_[low] != 0);
    const int end_zero = high + static_cast<int>(words_[high] == 0);
    if (has_summary() && first_zero < end_zero) {
      for_words(first_zero, end_zero, [&](int word, std::uint64_t mask) { summary_[word] &= ~mask; });
    }
    return absent == 0;
  }

  /// The least member at or above `from`, which may be the bound, or `none`.
  int next(int from = 0) const {
    int word = word_of(from);
    if (const std::uint64_t rest = words_[word] >> (from & 63)) return from + std::countr_zero(rest);
    word = next_word(word + 1);
    return word == none ? none : word * 64 + std::countr_zero(words_[word]);
  }

  /// The greatest member below `bound`, or `none`. One step per 64 numbers skipped.
  int previous(int bound) const {
    int word = word_of(bound);
    std::uint64_t below = words_[word] & (bit(bound) - 1);
    while (below == 0) {
      if (--word < 0) return none;
      below = words_[word];
    }
    return word * 64 + 63 - std::countl_zero(below);
  }

  /// How many consecutive members start at `first`, up to `most`.
  int run_length(int first, int most) const {
    int word = word_of(first);
    std::uint64_t gaps = ~words_[word] & ~(bit(first) - 1);
    while (gaps == 0) {
      if (++word * 64 - first >= most) return most;
      gaps = ~words_[word];
    }
    return std::min(most, word * 64 + std::countr_zero(gaps) - first);
  }

 private:
  static constexpr int few = 512;  ///< Up to this bound, a summary would cost more than it saves.

  bool has_summary() const { return !summary_.empty(); }

  int next_word(int word) const {
    if (!has_summary()) {
      for (; word < std::ssize(words_); ++word) {
        if (words_[word] != 0) return word;
      }
      return none;
    }
    std::size_t block = word_of(word);
    std::uint64_t used = summary_[block] & ~(bit(word) - 1);
    while (used == 0) {
      if (++block == summary_.size()) return none;
      used = summary_[block];
    }
    return static_cast<int>(block * 64) + std::countr_zero(used);
  }

  static int word_of(int number) { return number >> 6; }
  static std::uint64_t bit(int number) { return std::uint64_t{1} << (number & 63); }

  template <class Visit>
  static void for_words(int first, int end, Visit visit) {
    const int low = word_of(first);
    const int high = word_of(end - 1);
    const std::uint64_t from = ~std::uint64_t{0} << (first & 63);
    const std::uint64_t upto = ~std::uint64_t{0} >> (63 - ((end - 1) & 63));
    if (low == high) return visit(low, from & upto);
    visit(low, from);
    for (int word = low + 1; word < high; ++word) visit(word, ~std::uint64_t{0});
    visit(high, upto);
  }

  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> summary_;  ///< A bit for each word that is not zero.
};

}  // namespace farm
