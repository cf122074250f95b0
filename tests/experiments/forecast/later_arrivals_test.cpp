#include "experiments/forecast/later_arrivals.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>

namespace farm::experiments {
namespace {

using namespace std::chrono_literals;

// On average half of a short log is played again.
TEST(LaterArrivals, CopyEachJobOfAShortLogEquallyOften) {
  std::vector<Submission> history(10);
  for (int row = 0; row < std::ssize(history); ++row) {
    history[row].row = row;
    history[row].arrival = row * 100s;
  }
  const SimTime now = 1000s;
  const LaterArrivals arrivals(history, now, SimTime{});

  constexpr int draws = 4000;
  std::vector<int> copies(history.size());
  Random random({}, "test");
  for (int draw = 0; draw < draws; ++draw) {
    std::vector<Submission> jobs;
    arrivals.draw(now + 1h, random, jobs);
    ASSERT_TRUE(std::ranges::is_sorted(jobs, {}, &Submission::arrival));
    for (const Submission& job : jobs) {
      ASSERT_GT(job.arrival, now);
      ++copies[job.row];
    }
  }
  // The first job only marks where the log begins.
  for (int row = 1; row < std::ssize(history); ++row) EXPECT_NEAR(copies[row], draws / 2.0, 0.03 * draws) << row;
}

}  // namespace
}  // namespace farm::experiments
