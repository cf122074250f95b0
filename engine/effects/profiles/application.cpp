#include "engine/effects/profiles/application.hpp"

#include <algorithm>
#include <cmath>

#include "engine/effects/profiles/between.hpp"
#include "engine/model/model_names.hpp"

namespace farm {

const StepTimes& Application::times_on(const NodeType& type) const { return models.at(model_key(type.model)); }

Epoch Application::epoch_at(int epoch, int batch) const {
  const Between<std::vector<Epoch>> runs = between(training, batch);
  const auto blended = [&](double Epoch::*field) {
    return std::lerp(runs.below[epoch].*field, runs.above[epoch].*field, runs.share);
  };
  return {epoch_ends[epoch], blended(&Epoch::steps), blended(&Epoch::gradient_square),
          blended(&Epoch::gradient_variance)};
}

double Application::noise(int epoch, int batch) const {
  const Epoch measured = epoch_at(epoch, batch);
  // A square that was measured as 0 makes any batch size fully efficient.
  constexpr double most = 1e12;
  return measured.gradient_square > 0 ? std::min(measured.gradient_variance / measured.gradient_square, most) : most;
}

int Application::least_batch(int gpus, const StepCurve& curve) const {
  return static_cast<int>(
      std::clamp<std::int64_t>(std::int64_t{gpus} * curve.least_samples(), initial_batch(), largest_batch()));
}

Batch Application::split(double wanted, int gpus, const StepCurve& curve) const {
  const auto rounded_up = [](double value) { return std::max(static_cast<int>(std::ceil(value - 1e-8)), 1); };
  const double per_gpu = std::min<double>(wanted, largest_batch()) / gpus;
  int passes = rounded_up(per_gpu / std::min(most_samples, curve.most_samples()));
  // The gradient's noise, by which the learning rate is scaled, cannot be estimated from one pass.
  if (gpus == 1 && rounded_up(wanted) > initial_batch()) passes = std::max(passes, 2);
  return {gpus, passes, std::max(std::min(rounded_up(per_gpu / passes), largest_batch() / (gpus * passes)), 1)};
}

double Application::run_time(const NodeType& type, int gpus, int batch) const {
  const StepCurve curve = times_on(type).curve(lay_out(gpus, type.gpus));
  const Batch actual = split(batch > 0 ? batch : least_batch(gpus, curve), gpus, curve);
  double steps = 0;
  for (int epoch = 0; epoch < epochs(); ++epoch) {
    const double progress = epoch_ends[epoch] - (epoch > 0 ? epoch_ends[epoch - 1] : 0);
    steps += progress / gain(noise(epoch, actual.size()), actual.size());
  }
  return steps * curve.at(actual.samples).with_passes(actual.passes) * slowdown;
}

GpusPerNode lay_out(int gpus, int node_gpus, int nodes) {
  const int fewest = (gpus + node_gpus - 1) / node_gpus;
  if (nodes <= fewest) {
    GpusPerNode packed(fewest, node_gpus);
    packed.front() -= fewest * node_gpus - gpus;
    return packed;
  }
  GpusPerNode spread(nodes, gpus / nodes);
  std::fill_n(spread.rbegin(), gpus % nodes, gpus / nodes + 1);
  return spread;
}

}  // namespace farm
