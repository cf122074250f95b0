#include "engine/workload/distributions/sampler.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

namespace farm {
namespace {

std::vector<Band> checked_bands(const Distribution& distribution, const std::string& key) {
  check_distribution(distribution, key);
  return bands_of(distribution);
}

/// Where density grows in proportion to the value, the value's square is spread evenly.
std::vector<Band> biased_squares(std::vector<Band> bands) {
  for (Band& band : bands) band = {band.weight * (band.low + band.high), band.low * band.low, band.high * band.high};
  return bands;
}

}  // namespace

Chooser::Chooser(const std::vector<double>& weights) : starts_(weights.size() + 1) {
  std::partial_sum(weights.begin(), weights.end(), starts_.begin() + 1);
  const double total = starts_.back();
  for (std::size_t place = 1; place < starts_.size(); ++place) starts_[place] = total > 0 ? starts_[place] / total : 1;

  // A power of two, so that scaling a probability is exact.
  guide_.resize(weights.size() == 1 ? 1 : std::bit_ceil(std::max<std::size_t>(512, weights.size())));
  guide_scale_ = static_cast<double>(guide_.size());
  int place = 0;
  for (std::size_t cell = 0; cell < guide_.size(); ++cell) {
    while (static_cast<double>(cell) >= starts_[place + 1] * guide_scale_) ++place;
    guide_[cell] = place;
  }
}

Sampler::Sampler(std::vector<Band> bands) : bands_(std::move(bands)) {
  std::erase_if(bands_, [](const Band& band) { return band.weight <= 0; });
  if (bands_.empty()) bands_.push_back({.weight = 1});
  std::vector<double> weights;
  weights.reserve(bands_.size());
  for (const Band& band : bands_) weights.push_back(band.weight);
  chooser_ = Chooser(weights);
  for (int place = 0; place < std::ssize(bands_); ++place) {
    Band& band = bands_[place];
    band.weight = chooser_.share_of(place);
    lines_.push_back({band.low, band.weight > 0 ? (band.high - band.low) / band.weight : 0});
  }
}

Sampler::Sampler(const Distribution& distribution, const std::string& key)
    : Sampler(checked_bands(distribution, key)) {}

double Sampler::mean() const { return mean_up_to(std::numeric_limits<double>::max()); }

double Sampler::mean_up_to(double cap) const {
  double mean = 0;
  for (const auto& [weight, low, high] : bands_) {
    if (high <= cap) {
      mean += weight * (low + high) / 2;
    } else if (low >= cap) {
      mean += weight * cap;
    } else {
      mean += weight * std::lerp(cap, (low + cap) / 2, (cap - low) / (high - low));
    }
  }
  return mean;
}

std::vector<double> Sampler::slice_means(int count) const {
  std::vector<double> means(count);
  for (int place = 0; place < std::ssize(bands_); ++place) {
    const double start = chooser_.start_of(place);
    const double end = chooser_.start_of(place + 1);
    for (auto slice = static_cast<int>(start * count); slice < count && slice < end * count; ++slice) {
      const double from = std::max(start, static_cast<double>(slice) / count);
      const double to = std::min(end, static_cast<double>(slice + 1) / count);
      means[slice] += (to - from) * count * (lines_[place].low + lines_[place].slope * ((from + to) / 2 - start));
    }
  }
  return means;
}

LengthBiasedSampler::LengthBiasedSampler(const Sampler& plain) : squares_(biased_squares(plain.bands())) {}

}  // namespace farm
