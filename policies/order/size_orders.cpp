#include <algorithm>
#include <vector>

#include "engine/model/indexed_heap.hpp"
#include "policies/api/parts.hpp"

namespace farm::policies {
namespace {

std::int64_t gpu_microseconds(SimTime time, Milli gpus) {
  const double product = static_cast<double>(time.count()) * to_gpus(gpus);
  return static_cast<std::int64_t>(std::min(product, static_cast<double>(never.count())));
}

std::int64_t service_of(const View& view, JobId job) {
  return static_cast<std::int64_t>(std::min(view.gpu_microseconds(job), static_cast<double>(never.count())));
}

class LeastService final : public Order {
  QueuePlace place_of(const View& view, JobId job) override { return {.key = service_of(view, job)}; }
  SimTime next_change(const View& view) override { return view.now(); }
};

/// The discretised order of Tiresias (Gu et al., NSDI 2019), with two levels and no promotion.
class TwoServiceLevels final : public Order, private Listener {
 public:
  TwoServiceLevels(const View& view, SimTime threshold) : view_(view) {
    for (const Shape& shape : view.shapes()) {
      const double allowed = static_cast<double>(threshold.count()) / to_gpus(shape.gpus());
      demoted_after_.emplace_back(
          static_cast<std::int64_t>(std::min(allowed, static_cast<double>(longest_time.count()))) + 1);
    }
    view.listen(*this);
  }

 private:
  /// How much longer the job must run to be past the threshold.
  SimTime time_to_demotion(JobId job) const { return demoted_after_[view_.job(job).shape] - view_.time_run(job); }

  QueuePlace place_of(const View& view, JobId job) override {
    return {.key = (view.job(job).arrival + (time_to_demotion(job) > SimTime{} ? SimTime{} : never)).count()};
  }

  std::optional<int> key_slope() const override { return 0; }
  SimTime next_jump(const View& view, JobId job) override {
    const SimTime left = time_to_demotion(job);
    return left > SimTime{} ? view.now() + left : never;
  }

  SimTime next_change(const View& view) override {
    while (demotions_.earliest() <= view.now()) demotions_.erase(demotions_.top().id);
    return demotions_.earliest();
  }

  void on_start(const Running& running) override {
    demotions_.push(running.slot, running.start + time_to_demotion(running.job));
  }
  void on_stop(const Running& running, StopReason /*reason*/) override {
    if (demotions_.contains(running.slot)) demotions_.erase(running.slot);
  }

  View view_;
  std::vector<SimTime> demoted_after_;  ///< By shape.
  IndexedHeap demotions_;               ///< By slot.
};

}  // namespace

Part qssf_order() {
  return {"qssf", "Least estimated GPU time first: the estimate times the number of GPUs",
          order_by_fixed([](const View& view, JobId job) {
            return gpu_microseconds(view.job(job).estimate, view.shape_of(job).gpus());
          })};
}

Part remaining_order() {
  const auto time_left = [](const View& view, JobId job) {
    if (!view.is_running(job)) return view.time_needed(job).count();
    return std::max(view.running(job).expected_end - view.now(), SimTime{}).count();
  };
  // The key stops falling at 0, but by then it is behind no waiting job's.
  return {"least-remaining", "Least estimated time left first; for use with a preemption", order_by(time_left, -1)};
}

Part las_order() {
  return {"las",
          "Least attained service: the job that has had the least GPU time goes first\n"
          "It needs no estimates. Use it with a preemption; without one it is fifo.",
          Maker<Order>([](const View& view, const Options& options) -> std::unique_ptr<Order> {
            const SimTime threshold = options.duration("threshold");
            if (threshold == SimTime{}) return std::make_unique<LeastService>();
            return std::make_unique<TwoServiceLevels>(view, threshold);
          }),
          {{"threshold", SimTime{},
            "Above 0, there are just two levels, each served in order of arrival: jobs that have had up to this much "
            "GPU time, and the rest"}}};
}

}  // namespace farm::policies
