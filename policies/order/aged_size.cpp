#include "policies/order/aged_size.hpp"

#include <cmath>

#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"
#include "policies/order/peer_estimates.hpp"

namespace farm::policies {

AgedSize::AgedSize(const View& view, const Options& options) : view_(view), patience_(options.duration("patience")) {
  widths_.reserve(view.shapes().size());
  for (const Shape& shape : view.shapes()) {
    const double root = std::sqrt(to_gpus(shape.gpus()));
    widths_.push_back(root * std::sqrt(root));
  }
  if (patience_ != never) return;
  for (const Listener* listener : view.setup().listeners) {
    if (const auto* other = dynamic_cast<const AgedSize*>(listener)) keeper_ = other;
  }
  if (keeper_ == this) view.listen(*this);
}

[[gnu::flatten]] void AgedSize::on_arrival(JobId id) {
  constexpr double patience_per_peak = 2.75;
  constexpr SimTime least_patience = std::chrono::days{2};
  constexpr SimTime memory_of_peak = std::chrono::days{90};
  constexpr double future_per_past = 10;

  const Job& job = view_.job(id);
  Backlog& backlog = backlog_of(job);
  backlog.waiting_work += work_of(job, job.estimate);
  backlog.first_arrival = std::min(backlog.first_arrival, job.arrival);
  const Milli capacity = std::max<Milli>(view_.cluster().capacity(view_.shapes()[job.shape].device_class), 1);
  const double correction = backlog.ended_work / backlog.ended_estimate;
  const double drain_time = correction * backlog.waiting_work / static_cast<double>(capacity);
  const double kept = ticks(memory_of_peak) / ticks(memory_of_peak + job.arrival - backlog.last_arrival);
  backlog.peak = std::max(drain_time, kept * backlog.peak);
  backlog.last_arrival = job.arrival;

  // A long job must start well before the work runs out, or it ends alone. Where jobs have been coming for a while,
  // more are likely to, and so this binds only in a batch and at the very start of a log.
  const double horizon = drain_time / 2 + future_per_past * ticks(job.arrival - backlog.first_arrival);
  while (id >= std::ssize(terms_)) terms_.emplace_back();
  terms_[id] = {std::max(patience_per_peak * backlog.peak, ticks(least_patience)),
                at_most(std::max(horizon - correction * ticks(job.estimate), 0.0), longest_time)};
}

[[gnu::flatten]] void AgedSize::on_start(const Running& running) {
  const Job& job = view_.job(running.job);
  backlog_of(job).waiting_work -= work_of(job, job.estimate);
}

[[gnu::flatten]] void AgedSize::on_stop(const Running& running, StopReason reason) {
  const Job& job = view_.job(running.job);
  Backlog& backlog = backlog_of(job);
  if (is_final(reason)) {
    backlog.ended_estimate += work_of(job, job.estimate);
    backlog.ended_work += work_of(job, view_.time_run(running.job));
  } else {
    backlog.waiting_work += work_of(job, job.estimate);
  }
}

namespace {

// A waiting job's key never changes, and yet it ages jobs: later arrivals get later keys.
class AgedSizeOrder final : public Order {
 public:
  AgedSizeOrder(const View& view, const Options& options) : sizes_(view, options), peers_(view) {}

 private:
  QueuePlace place_of(const View& view, JobId job) override {
    return {.key = sizes_.due(job, allowance(view, job)).count()};
  }

  /// A running job falls back as it runs. The margin keeps like jobs from taking turns at every decision.
  Priority claim_of(const View& view, JobId job) override {
    const SimTime allowed = allowance(view, job);
    return {.key = sizes_.due(job, allowed + allowed / 5).count()};
  }

  SimTime allowance(const View& view, JobId job) const {
    return sizes_.allowance(job, view.time_needed(job), peers_.factor(job));
  }

  std::optional<int> key_slope() const override { return 1; }
  bool stands_still() const override { return true; }

  AgedSize sizes_;
  PeerEstimates peers_;
};

}  // namespace

Part aged_size_order() {
  return {"aged-size",
          "Small, short jobs first, but waiting jobs age so that none starves\n"
          "The job that is due first goes first. A job is due once it has waited 1 / (1 / (10 × weight) + 1 / "
          "patience), where its weight is estimate × GPUs^0.75.",
          maker<Order, AgedSizeOrder>(),
          {AgedSize::patience_option()}};
}

}  // namespace farm::policies
