#include "experiments/forecast/run_times.hpp"

#include <algorithm>

namespace farm::experiments {

std::array<RunTimes::ClassKey, 3> RunTimes::classes_of(const Job& job) {
  const SimTime limit = job.is_unlimited ? never : job.estimate;
  return {{{job.user, job.shape, limit}, {job.user, -1, limit}, {-1, -1, limit}}};
}

RunTimes::RunTimes(std::span<const SeenRun> history) {
  for (const auto& [job, ran, has_ended] : history) {
    const Length length{to_seconds(ran), has_ended};
    for (const ClassKey& key : classes_of(job)) classes_[key].push_back(length);
    all_seconds_.push_back(length);
    if (job.is_unlimited) continue;
    shares_of_limit_.push_back({std::min(1.0, length.value / to_seconds(job.estimate)), has_ended});
  }
  const auto sort = [](Lengths& lengths) {
    std::ranges::sort(lengths, {}, [](const Length& length) { return std::tuple(length.value, !length.has_ended); });
  };
  for (auto& entry : classes_) sort(entry.second);
  sort(shares_of_limit_);
  sort(all_seconds_);
}

bool RunTimes::draw_longer(const Lengths& lengths, double& length, Random& random) {
  // The next class weighs as much as this many jobs of this one.
  constexpr std::int64_t weight_of_next = 2;
  for (std::int64_t others = weight_of_next;; others = 0) {
    const auto longer = std::ranges::upper_bound(lengths, length, {}, &Length::value);
    const std::int64_t count = lengths.end() - longer;
    const std::int64_t place = random.below(count + others);
    if (place >= count) return false;
    length = longer[place].value;
    if (longer[place].has_ended) return true;
  }
}

SimTime RunTimes::draw(const Job& job, SimTime so_far, Random& random) const {
  double seconds = to_seconds(so_far);
  const auto longer_than_so_far = [&](double drawn) { return max_time(from_seconds(drawn), so_far + SimTime{1}); };
  for (const ClassKey& key : classes_of(job)) {
    const auto found = classes_.find(key);
    if (found != classes_.end() && draw_longer(found->second, seconds, random)) return longer_than_so_far(seconds);
  }
  if (job.is_unlimited) {
    // With nothing else to go by, a job is as likely to be in the first half of its run as in the second.
    constexpr double least_seconds = 60;
    if (!draw_longer(all_seconds_, seconds, random)) seconds = std::max(seconds, least_seconds) / random.uniform();
    return longer_than_so_far(std::min(seconds, to_seconds(so_far + std::chrono::years{1})));
  }
  const double limit = to_seconds(job.estimate);
  double share = seconds / limit;
  if (!draw_longer(shares_of_limit_, share, random)) share += std::max(0.0, 1 - share) * random.uniform();
  return longer_than_so_far(share * limit);
}

}  // namespace farm::experiments
