#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "engine/model/units.hpp"

namespace farm {

inline constexpr int series_points = 100;

/// Time averages of some step functions over a window, as a whole and in `series_points` equal parts.
///
/// With the end known in advance, the parts are exact. Otherwise at least 800 slices are kept, merged in pairs as time
/// passes, and a part's mean takes the slices at its borders as level. The means of the whole are always exact.
template <std::size_t Count>
class TimeSlices {
 public:
  using Values = std::array<double, Count>;

  /// `end` is `never` if it is not known.
  void open(SimTime start, SimTime end) {
    start_ = start;
    const bool known = end != never;
    width_ = known ? static_cast<double>((end - start).count()) / series_points : 1e4;
    areas_.assign(known ? series_points : 16 * series_points, {});
    grows_ = !known;
    slice_end_ = width_;
    current_ = areas_.data();
  }

  /// The functions had these values from the last call, or the start, until `until`.
  void add(SimTime until, const Values& values) {
    const auto to = static_cast<double>((until - start_).count());
    if (to > slice_end_) fill_slices_before(to, values);
    add_area(to, values);
  }

  SimTime start() const { return start_; }
  double seconds() const { return elapsed_ / 1e6; }

  /// NaN for a window of no length.
  double mean(std::size_t function) const {
    double area = 0;
    for (const Values& slice : areas_) area += slice[function];
    return elapsed_ > 0 ? area / elapsed_ : std::numeric_limits<double>::quiet_NaN();
  }

  std::vector<float> series(std::size_t function, double scale = 1) const {
    std::vector<float> points(series_points, std::numeric_limits<float>::quiet_NaN());
    const double part = elapsed_ / series_points;
    for (int point = 0; point < series_points && part > 0; ++point) {
      const double area = grows_ ? area_between(function, point * part, (point + 1) * part) : areas_[point][function];
      points[point] = static_cast<float>(scale * area / part);
    }
    return points;
  }

 private:
  void add_area(double to, const Values& values) {
    const double time = to - elapsed_;
    Values& areas = *current_;
    // Unrolled by hand, so that the values stay in registers.
    [&]<std::size_t... Function>(std::index_sequence<Function...>) {
      ((areas[Function] += values[Function] * time), ...);
    }
    (std::make_index_sequence<Count>{});
    elapsed_ = to;
  }

  /// The values are a copy, so that the caller's can stay in registers.
  [[gnu::noinline, gnu::cold]] void fill_slices_before(double to, Values values) {
    for (; to > slice_end_; next_slice()) add_area(slice_end_, values);
  }

  void next_slice() {
    if (++slice_ == areas_.size()) merge_pairs();
    current_ = &areas_[slice_];
    const bool is_last = !grows_ && slice_ + 1 == areas_.size();
    slice_end_ = is_last ? std::numeric_limits<double>::infinity() : width_ * static_cast<double>(slice_ + 1);
  }

  void merge_pairs() {
    slice_ /= 2;
    width_ *= 2;
    for (std::size_t slice = 0; slice < slice_; ++slice) {
      for (std::size_t function = 0; function < Count; ++function) {
        areas_[slice][function] = areas_[2 * slice][function] + areas_[2 * slice + 1][function];
      }
    }
    std::fill(areas_.begin() + slice_, areas_.end(), Values{});
  }

  double area_between(std::size_t function, double from, double to) const {
    double area = 0;
    for (auto slice = static_cast<std::size_t>(from / width_); slice <= slice_; ++slice) {
      const double begin = width_ * static_cast<double>(slice);
      const double end = std::min(begin + width_, elapsed_);
      if (begin >= to || begin >= end) break;
      area += areas_[slice][function] * (std::min(end, to) - std::max(begin, from)) / (end - begin);
    }
    return area;
  }

  SimTime start_{};
  bool grows_ = false;
  double width_ = 0;  ///< These three are microseconds.
  double elapsed_ = 0;
  double slice_end_ = 0;
  std::size_t slice_ = 0;
  std::vector<Values> areas_;
  Values* current_ = nullptr;  ///< Those of `slice_`.
};

}  // namespace farm
