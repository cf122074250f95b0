#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/cluster.hpp"

// What a spec says of power, and of how nominally equal chips differ.
namespace farm {

/// How hard the jobs of one class drive their chips. An intensity of 0 leaves a chip at idle, and 1 at its maximum.
struct JobProfile {
  std::string name;
  double gpu_intensity = 0.6;
  double cpu_intensity = 0.5;
  double sensitivity = 1;  ///< How much of a GPU's slowness the jobs feel.
  double share = 0;        ///< The weight with which jobs that have no class are dealt to this one.
};

/// Where the factors of one kind of chip come from.
struct Variation {
  double spread = 0;      ///< The standard deviation of a normal with mean 1, which is cut at three of them.
  double stragglers = 0;  ///< The chance of a factor that is uniform in 1.1 to 2.2 instead.
  std::shared_ptr<const std::vector<double>> measured;  ///< Factors to draw from, in place of both.
  bool in_order = false;                                ///< The measured factors are those of the chips, one each.
};

struct CpuPackage {
  Milli cpus = 32 * one_cpu;
  double idle_watts = 15;
  double max_watts = 120;

  /// How many it takes to hold that many CPUs.
  std::int64_t count_for(Milli amount) const { return (amount + cpus - 1) / cpus; }
  /// The CPUs that draw power on such a node: two packages' if it does not count them.
  Milli cpus_of(const NodeType& type) const { return type.cpus == unlimited ? 2 * cpus : type.cpus; }
};

enum class Draw : std::uint8_t {
  proportional,  ///< To the share that jobs hold, times their intensity.
  full,          ///< A GPU or a CPU package draws its maximum once anything is held on it.
};

enum class CapSplit : std::uint8_t {
  equal_watts,
  equal_speed,  ///< The same total, with the same part of every GPU's range from idle to maximum.
};

/// The lower of the two limits holds.
struct PowerCap {
  std::optional<double> watts;
  std::optional<double> share;  ///< Of the model's maximum.
  CapSplit split = CapSplit::equal_watts;

  double watts_for(double max_watts) const;
};

struct PowerSettings {
  Draw draw = Draw::proportional;
  CpuPackage cpu;
  std::vector<JobProfile> profiles{1};  ///< The first is for all jobs that no other names.
  Variation gpu_power{.spread = 0.04};
  Variation cpu_power{.spread = 0.05};
  std::optional<Variation> gpu_time;
  double prediction_error = 0;  ///< The standard deviation of what policies add to every factor.
  std::optional<PowerCap> cap;
  std::optional<double> budget;  ///< Watts, for the whole cluster.
  std::optional<double> price;   ///< Of a kilowatt-hour.
  bool finds_bound = false;
};

}  // namespace farm
