#include "engine/kernel/queue.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "engine/model/random.hpp"

namespace farm {
namespace {

/// The jobs of a sub-queue within a limit, as repeated searches give them.
template <class Search>
std::vector<JobId> walked(Search search) {
  std::vector<JobId> jobs;
  for (Waiting job = search(Waiting{}); job; job = search(job)) jobs.push_back(job.job);
  return jobs;
}

std::vector<JobId> filtered(const std::vector<Waiting>& sorted, int subqueue, SimTime limit) {
  std::vector<JobId> jobs;
  for (const Waiting& job : sorted) {
    if (job.subqueue == subqueue && job.estimate <= limit) jobs.push_back(job.job);
  }
  return jobs;
}

TEST(Queue, SearchesAgreeWithASortedList) {
  Random random({}, "test");
  const std::vector<Shape> shapes(3);
  const std::vector<double> ranks{2, 1};
  Queue queue(shapes);
  queue.rank_groups_by({&ranks});
  std::vector<int> handles;
  for (JobId job = 0; job < 400; ++job) {
    const QueuePlace place{.key = random.below(10), .group = static_cast<int>(random.below(2))};
    handles.push_back(
        queue.push(job, job, static_cast<ShapeId>(random.below(3)), SimTime{1 + random.below(20)}, place));
    if (job % 3 == 2) {
      const auto leaving = handles.begin() + random.below(std::ssize(handles));
      queue.erase(*leaving);
      handles.erase(leaving);
    }
    std::vector<Waiting> all;
    std::transform(handles.begin(), handles.end(), std::back_inserter(all),
                   [&](int handle) { return queue.at(handle); });
    const auto order = [&](const Waiting& it) {
      return std::tuple(ranks[queue.subqueue(it.subqueue).group], it.key, it.job);
    };
    std::sort(all.begin(), all.end(), [&](const auto& one, const auto& other) { return order(one) < order(other); });
    ASSERT_EQ(queue.front().job, all.front().job);

    const int subqueue = all[random.below(std::ssize(all))].subqueue;
    const SimTime limit{random.below(22)};
    ASSERT_EQ(walked([&](const Waiting& after) { return queue.first_within(subqueue, limit, after); }),
              filtered(all, subqueue, limit));
    std::stable_sort(all.begin(), all.end(),
                     [](const auto& one, const auto& other) { return one.estimate < other.estimate; });
    ASSERT_EQ(walked([&](const Waiting& after) { return queue.shortest_within(subqueue, limit, after); }),
              filtered(all, subqueue, limit));
  }
}

}  // namespace
}  // namespace farm
