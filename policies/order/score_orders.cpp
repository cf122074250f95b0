#include <algorithm>
#include <cmath>
#include <vector>

#include "policies/api/parts.hpp"
#include "policies/order/drifting_order.hpp"

// The baselines of the literature on learned schedulers: WFP3 and UNICEP from Tang et al. (Cluster 2009), and F1 from
// Carastan-Santos and de Camargo (SC 2017).
namespace farm::policies {
namespace {

/// An order by a function of a job's wait over its estimate, and of a weight that its GPUs give it.
template <class Formula>
class WaitOrder final : public DriftingOrder {
 public:
  explicit WaitOrder(const View& view) {
    for (const Shape& shape : view.shapes()) weights_.push_back(Formula::weight(to_gpus(shape.gpus())));
  }

 private:
  // Scores depend on nothing but the time, so they can wait until the order is needed.
  void update(const View& /*view*/, Actions& /*actions*/) override { note_unsorted(); }

  double score(const View& view, JobId id) override {
    const Job& job = view.job(id);
    const double ratio = to_seconds(view.now() - job.arrival - view.time_run(id)) / to_seconds(job.estimate);
    return Formula::score(ratio, weights_[job.shape]);
  }

  std::vector<double> weights_;  ///< By shape.
};

struct Wfp3 {
  static double weight(double gpus) { return gpus; }
  static double score(double ratio, double weight) { return -ratio * ratio * ratio * weight; }
};

struct Unicep {
  static double weight(double gpus) { return std::log2(std::max(gpus, 2.0)); }
  static double score(double ratio, double weight) { return -ratio / weight; }
};

}  // namespace

Part wfp3_order() {
  return {"wfp3",
          "Favours large, short jobs that have waited long (Tang et al., Cluster 2009)\n"
          "The job with the largest (wait / estimate)^3 × GPUs goes first.",
          maker<Order, WaitOrder<Wfp3>>()};
}

Part unicep_order() {
  return {"unicep",
          "Favours small, short jobs that have waited long (Tang et al., Cluster 2009)\n"
          "The job with the largest wait / (estimate × log2(GPUs)) goes first. Under 2 GPUs count as 2.",
          maker<Order, WaitOrder<Unicep>>()};
}

Part f1_order() {
  return {"f1",
          "A score learned from simulations (Carastan-Santos and de Camargo, SC 2017)\n"
          "The job with the least GPUs × log10(estimate) + 870 × log10(arrival) goes first, with times in seconds and "
          "an arrival of at least 1. So it depends on where the log's clock starts.",
          order_by_fixed([](const View& view, JobId id) {
            constexpr double arrival_weight = 870;
            const Job& job = view.job(id);
            return key_of_score(to_gpus(view.shape_of(id).gpus()) * std::log10(to_seconds(job.estimate)) +
                                arrival_weight * std::log10(std::max(to_seconds(job.arrival), 1.0)));
          })};
}

}  // namespace farm::policies
