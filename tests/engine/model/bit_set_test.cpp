#include "engine/model/bit_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "engine/model/random.hpp"

namespace farm {
namespace {

void expect_same_answers(const BitSet& set, const std::vector<char>& plain, int at) {
  const auto begin = plain.begin();
  const auto next = std::find(begin + at, plain.end(), 1);
  EXPECT_EQ(set.next(at), next == plain.end() ? BitSet::none : next - begin);
  EXPECT_EQ(set.previous(at), plain.rend() - std::find(plain.rend() - at, plain.rend(), 1) - 1);
  EXPECT_EQ(set.run_length(at, 300), std::min<int>(300, std::find(begin + at, plain.end(), 0) - begin - at));
}

TEST(BitSet, AgreesWithAnArrayOfFlags) {
  Random random({}, "test");
  for (const int bound : {1, 64, 100, 4096, 9000}) {
    BitSet set(bound);
    std::vector<char> plain(bound);
    for (int step = 0; step < 1000; ++step) {
      const int first = static_cast<int>(random.below(bound));
      const int count = 1 + static_cast<int>(random.below(step % 2 == 0 ? bound - first : std::min(70, bound - first)));
      const auto present = std::count(plain.begin() + first, plain.begin() + first + count, 1);
      const bool inserts = random.below(3) == 0;
      if (count == 1) {
        inserts ? set.insert(first) : set.erase(first);
      } else if (inserts) {
        EXPECT_EQ(set.insert_range(first, count), present == 0);
      } else {
        EXPECT_EQ(set.erase_range(first, count), present == count);
      }
      std::fill_n(plain.begin() + first, count, inserts);
      expect_same_answers(set, plain, static_cast<int>(random.below(bound + 1)));
    }
  }
}

}  // namespace
}  // namespace farm
