#include "engine/kernel/progress.hpp"

#include <gtest/gtest.h>

#include "engine/model/random.hpp"

namespace farm {
namespace {

using namespace std::chrono_literals;

template <class One, class Other>
concept Mix = requires(One one, Other other) {
  one + other;
}
|| requires(One one, Other other) { one < other; }
|| std::convertible_to<One, Other>;
static_assert(Mix<Work, Work> && !Mix<Work, SimTime> && !Mix<SimTime, Work>);

TEST(Progress, ARestartTakesItsTimeAtAnySpeed) {
  Progress progress(10s, Work{100s}, Work{40s}, 5s);
  EXPECT_EQ(progress.finish(), 75s);
  progress.set_speed(0.5);
  EXPECT_EQ(progress.finish(), 135s);
  progress.advance(35s);
  EXPECT_EQ(progress.done(), Work{50s});
  progress.set_speed(0);
  EXPECT_EQ(progress.finish(), never);
}

TEST(Progress, SavesAfterEachIntervalButNotAtTheEnd) {
  Progress progress(0s, Work{90s}, Work{0s}, 0s);
  progress.set_checkpoints({.interval = Work{30s}, .cost = 4s});
  EXPECT_EQ(progress.finish(), 98s);
  progress.advance(66s);  // Halfway through the second save.
  EXPECT_EQ(progress.unsaved(), Work{30s});
  progress.roll_back();
  EXPECT_EQ(progress.done(), Work{30s});
  EXPECT_EQ(progress.finish(), 130s);
}

// At half speed it restarts until 5 s, and then saves from 65 to 69 s and from 129 to 133 s.
TEST(Progress, KnowsTheTimeSinceItsLastSave) {
  for (const SimTime first_look : {0s, 2s}) {
    Progress stepped(0s, Work{90s}, Work{0s}, 5s);
    stepped.set_checkpoints({.interval = Work{30s}, .cost = 4s});
    stepped.set_speed(0.5);
    stepped.advance(first_look);
    const Progress fresh = stepped;
    for (const auto& [now, unsaved] :
         {std::pair(3s, 0s), {25s, 20s}, {67s, 62s}, {79s, 10s}, {131s, 62s}, {140s, 7s}}) {
      Progress direct = fresh;
      direct.advance(now);
      stepped.advance(now);
      EXPECT_EQ(direct.unsaved_time(), unsaved);
      EXPECT_EQ(stepped.unsaved_time(), unsaved);
    }
  }
}

TEST(Progress, LookingDoesNotMoveTheEnd) {
  Random random({}, "test");
  for (int trial = 0; trial < 500; ++trial) {
    Progress progress(0s, Work{1s * (1 + random.below(200))}, Work{}, 1s * random.below(3));
    progress.set_checkpoints({Work{1s * random.below(20)}, 1s * random.below(4)});
    progress.set_speed(trial % 2 == 0 ? 1 : 0.25);
    const SimTime finish = progress.finish();
    for (SimTime now = 0s; now < finish; now += 1s * random.below(60)) {
      progress.advance(now);
      ASSERT_EQ(progress.finish(), finish);
    }
  }
}

}  // namespace
}  // namespace farm
