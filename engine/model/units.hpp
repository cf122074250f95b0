#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>

namespace farm {

/// A moment or a span of simulated time.
using SimTime = std::chrono::microseconds;
/// Thousandths of a GPU or of a CPU core.
using Milli = std::int64_t;
using MiB = std::int64_t;

using JobId = std::int32_t;    ///< A job's number in its run.
using NodeId = std::int32_t;   ///< A node's place in its cluster; ties go to the lowest.
using ShapeId = std::int32_t;  ///< A distinct request's place in the workload's table.
using NameId = std::int32_t;   ///< A name's place in a `Names` table; 0 is the empty name.

inline constexpr JobId no_job = -1;

/// Later than any event, and small enough that two of them add up without overflow.
inline constexpr SimTime never{std::int64_t{1} << 61};
/// No input may name a time or a span beyond this.
inline constexpr SimTime longest_time = std::chrono::hours{24 * 365 * 1000};
inline constexpr Milli one_gpu = 1000;
inline constexpr Milli one_cpu = 1000;
/// The amount of a resource that a node does not count.
inline constexpr std::int64_t unlimited = std::int64_t{1} << 60;

/// As std::min and std::max, which GCC turns into branches for times. Use these where the outcome is hard to predict.
constexpr SimTime min_time(SimTime one, SimTime other) { return SimTime{std::min(one.count(), other.count())}; }
constexpr SimTime max_time(SimTime one, SimTime other) { return SimTime{std::max(one.count(), other.count())}; }

constexpr double to_seconds(SimTime time) { return static_cast<double>(time.count()) / 1e6; }
inline SimTime from_seconds(double seconds) { return SimTime{std::llround(seconds * 1e6)}; }

/// An amount of a job's work, measured by the time that it takes at full speed. It does not mix with clock time: one
/// becomes the other only through a speed.
class Work {
 public:
  constexpr Work() = default;
  constexpr explicit Work(SimTime at_full_speed) : at_full_speed_(at_full_speed) {}
  /// What is done in that time at that speed, rounded down.
  static Work done_in(SimTime time, double speed) {
    return Work{SimTime{static_cast<std::int64_t>(static_cast<double>(time.count()) * speed)}};
  }

  constexpr SimTime at_full_speed() const { return at_full_speed_; }
  /// The time that it takes at that speed, rounded up; `never` at speed 0.
  SimTime time_at(double speed) const {
    const double time = std::ceil(static_cast<double>(at_full_speed_.count()) / speed);
    return time < static_cast<double>(never.count()) ? SimTime{static_cast<std::int64_t>(time)} : never;
  }

  constexpr Work operator+(Work other) const { return Work{at_full_speed_ + other.at_full_speed_}; }
  constexpr Work operator-(Work other) const { return Work{at_full_speed_ - other.at_full_speed_}; }
  constexpr Work operator*(std::int64_t times) const { return Work{at_full_speed_ * times}; }
  constexpr std::int64_t operator/(Work other) const { return at_full_speed_ / other.at_full_speed_; }
  constexpr auto operator<=>(const Work&) const = default;  // NOLINT(modernize-use-nullptr)

 private:
  SimTime at_full_speed_{};
};

inline constexpr Work least_work{SimTime{1}};

constexpr double to_seconds(Work work) { return to_seconds(work.at_full_speed()); }
constexpr double to_gpus(Milli amount) { return static_cast<double>(amount) / one_gpu; }

}  // namespace farm
