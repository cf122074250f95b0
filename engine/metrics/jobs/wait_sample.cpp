#include "engine/metrics/jobs/wait_sample.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace farm {

WaitBins& WaitBins::operator+=(const WaitBins& other) {
  for (int bin = 0; bin < count; ++bin) jobs_[bin] += other.jobs_[bin];
  total_ += other.total_;
  return *this;
}

std::int64_t WaitBins::jobs() const { return std::accumulate(jobs_.begin(), jobs_.end(), std::int64_t{0}); }

Histogram WaitBins::histogram(const Quantity& quantity, int merged) const {
  Histogram histogram{&quantity, "s", {0, 1}, {static_cast<double>(jobs_[0])}};
  for (int bin = 1; bin < count; bin += merged) {
    histogram.edges.push_back(std::sqrt(std::ldexp(1, bin + merged - 1)));
    histogram.counts.push_back(
        std::accumulate(jobs_.begin() + bin, jobs_.begin() + std::min(bin + merged, count), 0.0));
  }
  return histogram;
}

SimTime WaitBins::start_of(int bin) {
  if (bin == count) return never;
  SimTime start = bin == 0 ? SimTime{1} : from_seconds(std::sqrt(std::ldexp(1, bin - 1))) - SimTime{1};
  while (bin_of(start) < bin) ++start;
  return start;
}

double WaitBins::percentile(int percent, std::span<const SimTime> waits) const {
  if (jobs() == 0) return std::numeric_limits<double>::quiet_NaN();
  // The counts tell which bin holds the rank, so only that bin's waits need ordering.
  std::int64_t rank = (percent * jobs() + 99) / 100 - 1;
  int bin = 0;
  for (; rank >= jobs_[bin]; ++bin) rank -= jobs_[bin];
  const SimTime start = start_of(bin);
  const auto width = static_cast<std::uint64_t>((start_of(bin + 1) - start).count());
  std::vector<SimTime> near(jobs_[bin] + 1);
  std::int64_t found = 0;
  for (const SimTime wait : waits) {
    near[found] = wait;
    found += static_cast<int>(static_cast<std::uint64_t>((wait - start).count()) < width);
  }
  rank -= jobs_[bin] - found;  // Those that did not wait at all.
  if (rank < 0) return 0;
  std::nth_element(near.begin(), near.begin() + rank, near.begin() + found);
  return to_seconds(near[rank]);
}

std::array<double, 3> TimeSample::percentiles(const std::array<int, 3>& percents) const {
  std::array<double, 3> seconds{};
  seconds.fill(std::numeric_limits<double>::quiet_NaN());
  if (size_ == 0) return seconds;
  // Only the bins that hold a rank are gathered, and each rank is lowered by the times left out below it.
  std::array<bool, bins> is_gathered{};
  std::array<std::int64_t, 3> places{};
  std::int64_t below = 0;
  std::int64_t left_out = 0;
  std::size_t bin = 0;
  for (std::size_t which = 0; which < percents.size(); ++which) {
    const std::int64_t rank = (percents[which] * size_ + 99) / 100 - 1;
    for (; below + counts_[bin] <= rank; ++bin) {
      below += counts_[bin];
      if (!is_gathered[bin]) left_out += counts_[bin];
    }
    is_gathered[bin] = true;
    places[which] = rank - left_out;
  }
  std::vector<std::int64_t> near(below + counts_[bin] - left_out + 1);
  std::int64_t found = 0;
  for (const std::int64_t ticks : std::span(ticks_.get(), size_)) {
    near[found] = ticks;
    found += static_cast<int>(is_gathered[bin_of(ticks)]);
  }
  std::int64_t ordered = 0;
  for (std::size_t which = 0; which < percents.size(); ++which) {
    std::nth_element(near.begin() + ordered, near.begin() + places[which], near.begin() + found);
    ordered = places[which];
    seconds[which] = to_seconds(SimTime{near[ordered]});
  }
  return seconds;
}

}  // namespace farm
