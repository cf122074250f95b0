#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/model/random.hpp"
#include "engine/workload/distributions/distribution.hpp"

namespace farm {

/// Picks a place in a list of weights, in constant expected time (Chen and Asau's guide table).
class Chooser {
 public:
  /// No weight is negative. If all are 0, the first place is always picked.
  explicit Chooser(const std::vector<double>& weights);
  Chooser() : Chooser(std::vector{1.0}) {}

  /// The place whose stretch of [0, 1) holds `probability`.
  int at(double probability) const {
    int place = guide_[static_cast<std::int64_t>(probability * guide_scale_)];
    while (probability >= starts_[place + 1]) ++place;
    return place;
  }
  int draw(Random& random) const { return at(random.uniform()); }

  double start_of(int place) const { return starts_[place]; }
  double share_of(int place) const { return starts_[place + 1] - starts_[place]; }

 private:
  std::vector<double> starts_;
  std::vector<std::int32_t> guide_;
  double guide_scale_ = 0;
};

/// A distribution's quantile function, as a table. Its moments are the table's own, so they hold exactly for its draws.
class Sampler {
 public:
  explicit Sampler(std::vector<Band> bands);
  /// Checks the distribution first; `key` names it in the message.
  Sampler(const Distribution& distribution, const std::string& key);

  /// The quantile, for a probability in [0, 1).
  double at(double probability) const {
    const int place = chooser_.at(probability);
    return lines_[place].low + lines_[place].slope * (probability - chooser_.start_of(place));
  }
  double draw(Random& random) const { return at(random.uniform()); }

  double mean() const;
  /// The mean if no value counts for more than `cap`.
  double mean_up_to(double cap) const;
  /// The means of `count` equally likely slices, lowest first.
  std::vector<double> slice_means(int count) const;
  /// Their weights sum to 1.
  const std::vector<Band>& bands() const { return bands_; }

 private:
  struct Line {
    double low;
    double slope;
  };

  std::vector<Band> bands_;
  Chooser chooser_;
  std::vector<Line> lines_;
};

/// Draws each value in proportion to its size, as when a job is picked from those that run at some moment.
class LengthBiasedSampler {
 public:
  explicit LengthBiasedSampler(const Sampler& plain);

  double draw(Random& random) const { return std::sqrt(squares_.draw(random)); }

 private:
  Sampler squares_;
};

/// Exponential, with mean 1.
inline double draw_gap(Random& random) { return -std::log(random.uniform()); }

}  // namespace farm
