#include "engine/effects/power/chips.hpp"

#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <limits>
#include <string>

namespace farm {
namespace {

/// A standard normal, cut at three deviations.
class CutNormal {
 public:
  explicit CutNormal(Random& random) : bits_{random} {}

  double draw() {
    for (;;) {
      if (const double value = normal_(bits_); std::abs(value) <= 3) return value;
    }
  }

 private:
  struct Bits {
    using result_type = std::uint64_t;
    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
    result_type operator()() const { return random.bits(); }

    Random& random;
  };

  Bits bits_;
  boost::random::normal_distribution<double> normal_;
};

struct Factors {
  std::vector<double> cpu_power;  ///< By package.
  std::vector<double> gpu_power;
  std::vector<double> gpu_time;
};

/// Measurements that list each node's chips in the written order of the nodes, in this run's order.
template <class ChipsOf>
std::vector<double> in_node_order(const std::vector<double>& measured, const Cluster& cluster, ChipsOf chips_of) {
  std::vector<std::int64_t> firsts{0};
  for (const NodeId node : cluster.in_written_order())
    firsts.push_back(firsts.back() + chips_of(cluster.type_of(node)));
  std::vector<double> factors;
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    const NodeId number = cluster.written_number(node);
    for (auto chip = firsts[number]; chip < firsts[number + 1]; ++chip) factors.push_back(measured.at(chip));
  }
  return factors;
}

/// One for each of the `chips_of(type)` chips of each node.
template <class ChipsOf>
std::vector<double> draw_factors(const Variation& variation, const Cluster& cluster, ChipsOf chips_of, Random random) {
  if (variation.measured && variation.in_order) return in_node_order(*variation.measured, cluster, chips_of);
  std::int64_t count = 0;
  for (const auto& stretch : cluster.stretches()) count += stretch.count * chips_of(cluster.types()[stretch.type]);
  constexpr double least_straggle = 1.1;
  constexpr double most_straggle = 2.2;
  CutNormal normal(random);
  std::vector<double> factors(count);
  for (std::int64_t chip = 0; chip < count; ++chip) {
    if (const auto& measured = variation.measured) {
      factors[chip] = measured->at(random.below(std::ssize(*measured)));
    } else if (variation.stragglers > 0 && random.uniform() < variation.stragglers) {
      factors[chip] = std::lerp(least_straggle, most_straggle, random.uniform());
    } else {
      factors[chip] = 1 + variation.spread * normal.draw();
    }
  }
  return factors;
}

Factors draw_all_factors(const PowerSettings& settings, const Cluster& cluster, Seed seed) {
  const auto packages = [&](const NodeType& type) { return settings.cpu.count_for(settings.cpu.cpus_of(type)); };
  const auto gpus = [](const NodeType& type) { return std::int64_t{type.gpus}; };
  Factors factors{draw_factors(settings.cpu_power, cluster, packages, {seed, "CPU power"}),
                  draw_factors(settings.gpu_power, cluster, gpus, {seed, "GPU power"})};
  if (settings.gpu_time) factors.gpu_time = draw_factors(*settings.gpu_time, cluster, gpus, {seed, "GPU time"});
  return factors;
}

Factors blurred(Factors factors, double error, Random random) {
  constexpr double least_factor = 0.01;
  CutNormal normal(random);
  for (auto* list : {&factors.cpu_power, &factors.gpu_power, &factors.gpu_time}) {
    for (double& factor : *list) factor = std::max(factor + error * normal.draw(), least_factor);
  }
  return factors;
}

/// Calls `visit(device, model)` for every GPU.
template <class Visit>
void for_each_gpu(const Cluster& cluster, const DeviceModels& models, Visit visit) {
  for (const auto& stretch : cluster.stretches()) {
    const NodeType& type = cluster.types()[stretch.type];
    const DeviceModel* model = models.find(type.model);
    const DeviceId first = cluster.first_device(stretch.first);
    for (DeviceId device = first; device < first + stretch.count * type.gpus; ++device) visit(device, *model);
  }
}

/// By device; empty without a cap. Equal speeds follow Inadomi et al. (SC 2015).
std::vector<double> caps_of(const PowerSettings& settings, const DeviceModels& models, const Cluster& cluster,
                            const std::vector<double>& factors) {
  if (!settings.cap) return {};
  std::vector<double> caps(cluster.device_count());
  double above_idle = 0;
  double spans = 0;
  for_each_gpu(cluster, models, [&](DeviceId device, const DeviceModel& model) {
    caps[device] = settings.cap->watts_for(model.max_watts);
    above_idle += caps[device] - factors[device] * model.idle_watts;
    spans += factors[device] * (model.max_watts - model.idle_watts);
  });
  if (settings.cap->split == CapSplit::equal_watts || spans == 0) return caps;
  const double part = std::clamp(above_idle / spans, 0.0, 1.0);
  for_each_gpu(cluster, models, [&](DeviceId device, const DeviceModel& model) {
    caps[device] = factors[device] * std::lerp(model.idle_watts, model.max_watts, part);
  });
  return caps;
}

Chips chips_with(const Factors& factors, const std::vector<double>& caps, const CpuPackage& package,
                 const DeviceModels& models, const Cluster& cluster) {
  // A GPU whose own idle draw reaches its cap still runs, at a tenth of its speed.
  constexpr double least_headroom = 0.01;
  Chips chips{.cpu_spans = std::vector<double>(cluster.node_count()),
              .gpu_spans = std::vector<double>(cluster.device_count()),
              .headroom = caps,
              .times = factors.gpu_time};
  for_each_gpu(cluster, models, [&](DeviceId device, const DeviceModel& model) {
    const double idle = factors.gpu_power[device] * model.idle_watts;
    const double span = chips.gpu_spans[device] = factors.gpu_power[device] * (model.max_watts - model.idle_watts);
    chips.idle_watts += idle;
    if (!caps.empty()) chips.headroom[device] = std::max(caps[device] - idle, least_headroom * span);
  });
  auto factor = factors.cpu_power.begin();
  for (const auto& stretch : cluster.stretches()) {
    const std::int64_t packages = package.count_for(package.cpus_of(cluster.types()[stretch.type]));
    for (NodeId node = stretch.first; node < stretch.first + stretch.count; ++node) {
      double sum = 0;
      for (const auto end = factor + packages; factor != end; ++factor) sum += *factor;
      chips.idle_watts += sum * package.idle_watts;
      chips.cpu_spans[node] = sum * (package.max_watts - package.idle_watts);
    }
  }
  return chips;
}

}  // namespace

double PowerCap::watts_for(double max_watts) const {
  constexpr double none = std::numeric_limits<double>::infinity();
  return std::min(watts.value_or(none), share ? *share * max_watts : none);
}

double Chips::time_on(DeviceId device, const JobProfile& profile) const {
  const double time = times.empty() ? 1 : 1 + profile.sensitivity * (times[device] - 1);
  const double demand = gpu_spans[device] * profile.gpu_intensity;
  return headroom.empty() || demand <= headroom[device] ? time : time * std::sqrt(demand / headroom[device]);
}

DrawnChips draw_chips(const PowerSettings& settings, const DeviceModels& models, const Cluster& cluster, Seed seed) {
  const Factors actual = draw_all_factors(settings, cluster, seed);
  const bool is_exact = settings.prediction_error == 0;
  const Factors predicted = is_exact ? actual : blurred(actual, settings.prediction_error, {seed, "power prediction"});
  const std::vector<double> caps = caps_of(settings, models, cluster, predicted.gpu_power);
  DrawnChips chips{.actual = chips_with(actual, caps, settings.cpu, models, cluster)};
  chips.predicted = is_exact ? chips.actual : chips_with(predicted, caps, settings.cpu, models, cluster);
  return chips;
}

}  // namespace farm
