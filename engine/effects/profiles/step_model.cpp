#include "engine/effects/profiles/step_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace farm {

/// Weighted least squares for a line whose base and slope are not negative.
class StepModel::LineFit {
 public:
  /// Errors count as shares of `scale`.
  void add(double x, double y, double scale) {
    const double weight = 1 / (scale * scale);
    total_ += weight;
    x_ += weight * x;
    y_ += weight * y;
    xx_ += weight * x * x;
    xy_ += weight * x * y;
  }
  bool is_empty() const { return total_ == 0; }
  bool has_one_x() const { return total_ * xx_ - x_ * x_ <= 1e-9 * total_ * xx_; }

  Line line() const {
    if (is_empty()) return {};
    const double slope = has_one_x() ? 0 : std::max((total_ * xy_ - x_ * y_) / (total_ * xx_ - x_ * x_), 0.0);
    const double base = (y_ - slope * x_) / total_;
    return base >= 0 ? Line{base, slope} : Line{0, xy_ / xx_};
  }

 private:
  double total_ = 0, x_ = 0, y_ = 0, xx_ = 0, xy_ = 0;
};

bool StepModel::observe(int nodes, int gpus, int samples, StepTime time) {
  const auto is_same = [&](const Observation& seen) {
    return seen.nodes == nodes && seen.gpus == gpus && seen.samples == samples;
  };
  if (std::ranges::any_of(seen_, is_same)) return false;
  seen_.push_back({nodes, gpus, samples, time});
  fit();
  return true;
}

void StepModel::absorb(const StepModel& other) {
  const std::size_t known = seen_.size();
  for (const Observation& step : other.seen_) {
    const auto is_near = [&](const Observation& seen) {
      return seen.nodes == step.nodes && seen.gpus == step.gpus && seen.samples < 2 * step.samples &&
             step.samples < 2 * seen.samples;
    };
    if (std::ranges::none_of(seen_, is_near)) seen_.push_back(step);
  }
  if (seen_.size() > known) fit();
}

void StepModel::fit() {
  fit_compute();
  constexpr std::array overlaps{1.0, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0};
  fit_network(std::ranges::min(overlaps, {}, [&](double overlap) { return fit_network(overlap); }));
}

void StepModel::fit_compute() {
  LineFit fit;
  for (const Observation& seen : seen_) fit.add(seen.samples, seen.time.compute(), seen.time.compute());
  compute_ = fit.line();
  if (fit.has_one_x()) compute_ = {compute_.base / 2, compute_.base / 2 / seen_.front().samples};
}

double StepModel::fit_network(double overlap) {
  overlap_ = overlap;
  LineFit within;
  LineFit across;
  for (const auto& [nodes, gpus, samples, time] : seen_) {
    if (gpus == 1) continue;
    const double rest = std::max(std::pow(time.step, overlap) - std::pow(compute_.at(samples), overlap), 0.0);
    (nodes > 1 ? across : within).add(std::max(gpus - 2, 0), std::pow(rest, 1 / overlap), time.step);
  }
  within_node_ = within.line();
  across_nodes_ = across.is_empty() ? Line{1.1 * within_node_.base, 1.1 * within_node_.slope} : across.line();
  double squares = 0;
  for (const auto& [nodes, gpus, samples, time] : seen_) {
    squares += std::pow(std::log(predict(nodes, gpus, samples).step / time.step), 2);
  }
  return std::sqrt(squares / static_cast<double>(seen_.size())) + 0.001 * (overlap - 1) * (overlap - 1);
}

StepTime StepModel::predict(int nodes, int gpus, int samples) const {
  const double compute = compute_.at(samples);
  const double network = gpus == 1 ? 0 : (nodes > 1 ? across_nodes_ : within_node_).at(std::max(gpus - 2, 0));
  const double step = compute * std::pow(1 + std::pow(network / compute, overlap_), 1 / overlap_);
  return {step, step - compute};
}

}  // namespace farm
