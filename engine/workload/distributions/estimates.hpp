#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "engine/model/job_list.hpp"
#include "engine/model/random.hpp"

namespace farm {

/// Seconds as a run time or an estimate: at least one tick, and at most `longest_time`.
inline SimTime to_span(double seconds) {
  constexpr auto longest = static_cast<double>(longest_time.count());
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and llround costs a call.
  return SimTime{static_cast<std::int64_t>(std::clamp(seconds * 1e6 + 0.5, 1.0, longest))};
}

/// Invents missing estimates. A job's error follows from its number, so reordering jobs leaves it alone.
class Estimator {
 public:
  Estimator(double error, Seed seed, std::string_view purpose)
      : is_exact_(error == 1), key_(Random(seed, purpose).bits()) {
    const double step = std::pow(error, 1.0 / steps);
    for (int i = 1; i <= steps; ++i) factors_[i] = factors_[i - 1] * step;
  }

  /// Gives the job an estimate if it has none, and says whether it did.
  bool complete(Submission& job, std::uint64_t number) const {
    if (job.estimate > SimTime{0}) return false;
    const double seconds = static_cast<double>(job.duration.count()) * 1e-6;
    const double place = uniform_for(number) * steps;
    const auto step = static_cast<int>(place);
    const double factor = factors_[step] + (factors_[step + 1] - factors_[step]) * (place - step);
    job.estimate = is_exact_ ? job.duration : to_span(seconds * factor);
    return true;
  }

 private:
  static constexpr int steps = 256;

  /// Draw `number` of SplitMix64 (Steele, Lea and Flood, 2014), which needs none of the draws before it.
  double uniform_for(std::uint64_t number) const {
    std::uint64_t bits = key_ + number * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<double>(static_cast<std::int64_t>((bits ^ (bits >> 31)) >> 11)) * 0x1p-53;
  }

  bool is_exact_;
  std::uint64_t key_;
  std::array<double, steps + 1> factors_{1};  ///< Powers of the error, which spare each job a call of exp.
};

/// The share of a run's measured jobs whose estimate was invented.
class InventedShare {
 public:
  void count(const Submission& job, bool invented) {
    measured_ += job.measured ? 1 : 0;
    invented_ += job.measured && invented ? 1 : 0;
  }
  double value() const { return measured_ == 0 ? 0 : static_cast<double>(invented_) / static_cast<double>(measured_); }

 private:
  std::int64_t measured_ = 0;
  std::int64_t invented_ = 0;
};

}  // namespace farm
