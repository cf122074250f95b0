#include "experiments/forecast/later_arrivals.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace farm::experiments {
namespace {

constexpr SimTime one_day = std::chrono::days{1};

bool is_weekend(SimTime since_1970) {
  using namespace std::chrono;
  return weekday(sys_days(floor<days>(since_1970))).iso_encoding() > 5;
}

}  // namespace

LaterArrivals::LaterArrivals(std::vector<Submission> history, SimTime now, SimTime origin)
    : history_(std::move(history)), now_(now), origin_(origin) {
  if (history_.size() < 2) return;
  // An export also holds a few jobs from long before its period, which still ran in it.
  span_ = min_time(28 * one_day, now - history_[history_.size() / 50].arrival);
  std::erase_if(history_, [&](const Submission& job) { return job.arrival < now - span_; });
}

double LaterArrivals::jobs_per_second() const {
  return span_ > SimTime{} ? static_cast<double>(history_.size()) / to_seconds(span_) : 0;
}

SimTime LaterArrivals::reach() const { return span_ >= 2 * one_day ? never : span_; }

SimTime LaterArrivals::day_like(SimTime time, Random& random) const {
  std::vector<SimTime> alike;
  for (SimTime day = now_ - one_day; day >= now_ - span_; day -= one_day) {
    if (is_weekend(origin_ + day + one_day / 2) == is_weekend(origin_ + time + one_day / 2)) alike.push_back(day);
  }
  return alike.empty() ? now_ - one_day * (1 + random.below(span_ / one_day)) : alike[random.below(std::ssize(alike))];
}

void LaterArrivals::draw(SimTime end, Random& random, std::vector<Submission>& jobs) const {
  const auto copy = [&](SimTime from, SimTime length, SimTime to) {
    const SimTime until = from + min_time(length, end - to);
    auto job = std::ranges::upper_bound(history_, from, {}, &Submission::arrival);
    for (; job != history_.end() && job->arrival <= until; ++job) jobs.emplace_back(*job).arrival += to - from;
  };
  if (reach() == never) {
    for (SimTime time = now_; time < end; time += one_day) copy(day_like(time, random), one_day, time);
    return;
  }
  const SimTime length{random.below(span_.count())};
  const SimTime before_end{random.below(span_.count())};
  copy(now_ - before_end, min_time(before_end, length), now_);
  copy(now_ - span_, length - before_end, now_ + before_end);
}

}  // namespace farm::experiments
