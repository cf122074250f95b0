#include <algorithm>
#include <cmath>
#include <vector>

#include "policies/api/parts.hpp"
#include "policies/order/drifting_order.hpp"

// The baselines of the literature on learned schedulers: WFP3 and UNICEP from Tang et al. (Cluster 2009), and F1 from
// Carastan-Santos and de Camargo (SC 2017).
namespace farm::policies {
namespace {

double wait_over_estimate(const View& view, JobId id) {
  const Job& job = view.job(id);
  return to_seconds(view.now() - job.arrival - view.time_run(id)) / to_seconds(job.estimate);
}

class Wfp3 final : public DriftingOrder {
  double score(const View& view, JobId job) override {
    const double ratio = wait_over_estimate(view, job);
    return -ratio * ratio * ratio * to_gpus(view.shape_of(job).gpus());
  }
};

class Unicep final : public DriftingOrder {
 public:
  explicit Unicep(const View& view) {
    for (const Shape& shape : view.shapes()) logs_.push_back(std::log2(std::max(to_gpus(shape.gpus()), 2.0)));
  }

 private:
  double score(const View& view, JobId job) override {
    return -wait_over_estimate(view, job) / logs_[view.job(job).shape];
  }

  std::vector<double> logs_;  ///< Of each shape's GPUs.
};

}  // namespace

Part wfp3_order() {
  return {"wfp3",
          "Favours large, short jobs that have waited long (Tang et al., Cluster 2009)\n"
          "The job with the largest (wait / estimate)^3 × GPUs goes first.",
          maker<Order, Wfp3>()};
}

Part unicep_order() {
  return {"unicep",
          "Favours small, short jobs that have waited long (Tang et al., Cluster 2009)\n"
          "The job with the largest wait / (estimate × log2(GPUs)) goes first. Under 2 GPUs count as 2.",
          maker<Order, Unicep>()};
}

Part f1_order() {
  return {"f1",
          "A score learned from simulations (Carastan-Santos and de Camargo, SC 2017)\n"
          "The job with the least GPUs × log10(estimate) + 870 × log10(arrival) goes first, with times in seconds and "
          "an arrival of at least 1. So it depends on where the log's clock starts.",
          order_by([](const View& view, JobId id) {
            constexpr double arrival_weight = 870;
            const Job& job = view.job(id);
            return key_of_score(to_gpus(view.shape_of(id).gpus()) * std::log10(to_seconds(job.estimate)) +
                                arrival_weight * std::log10(std::max(to_seconds(job.arrival), 1.0)));
          })};
}

}  // namespace farm::policies
