#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/effects/profiles/application.hpp"

namespace farm {

/// The batch sizes that a job chooses from on one placement.
class BatchMenu {
 public:
  struct Pick {
    Batch batch;
    double rate = 0;  ///< Progress a second: goodput over the initial batch size.
  };

  /// Has 50 sizes from `least` to `most`, spaced geometrically. `time_of(samples)` gives a StepTime.
  template <class TimeOf>
  BatchMenu(const Application& application, int gpus, const StepCurve& curve, int least, int most, TimeOf time_of) {
    const int count = most > least ? 50 : 1;
    const double ratio = std::pow(1.0 * most / least, 1.0 / 49);
    double wanted = least;
    for (int place = 0; place < count; ++place, wanted *= ratio) {
      const Batch batch = application.split(wanted, gpus, curve);
      if (!items_.empty() && batch.size() == items_.back().batch.size()) continue;
      const double seconds = time_of(batch.samples).with_passes(batch.passes) * application.slowdown;
      const double per_initial_batch = seconds * application.initial_batch() / batch.size();
      // A larger batch is less efficient, so it can win only with more samples a second.
      if (items_.empty() || per_initial_batch < items_.back().seconds_per_initial_batch) {
        items_.push_back({batch, seconds, per_initial_batch});
      }
    }
  }

  /// The size with the most goodput at that gradient noise.
  Pick best(double noise) const {
    const auto time_of = [&](const Item& item) { return noise * item.seconds_per_initial_batch + item.seconds; };
    const Item& item = *std::ranges::min_element(items_, {}, time_of);
    return {item.batch, (noise + 1) / time_of(item)};
  }

 private:
  struct Item {
    Batch batch;
    double seconds;
    double seconds_per_initial_batch;
  };
  std::vector<Item> items_;
};

}  // namespace farm
