#pragma once

#include <span>
#include <vector>

#include "engine/effects/power/chips.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

/// The chips of a run and how its jobs drive them. A job runs at the speed of its slowest GPU, after variation and
/// caps.
class Power final : public Effect {
 public:
  Power(const RunState& state, const PowerSettings& settings, const DeviceModels& models);

  const PowerSettings& settings() const { return settings_; }
  /// What a policy may know.
  const Chips& predicted() const { return chips_.predicted; }
  /// For meters only.
  const Chips& actual() const { return chips_.actual; }
  /// The span of a GPU of that type with a factor of 1.
  double nominal_gpu_span(TypeId type) const { return nominal_spans_[type]; }

  std::span<const JobProfile> profiles() const { return profiles_; }
  /// A job's place in `profiles`.
  int profile_id(JobId job) const { return profile_ids_.empty() ? 0 : profile_ids_[job]; }
  const JobProfile& profile_of(JobId job) const { return profiles_[profile_id(job)]; }

  /// The CPUs that a demand keeps at their maximum on such a node, in thousandths. A job that asks for none uses those
  /// that go with its GPUs.
  double cpu_load(TypeId type, const Demand& demand, const JobProfile& profile) const {
    return profile.cpu_intensity * (demand.cpus > 0 ? static_cast<double>(demand.cpus)
                                                    : static_cast<double>(demand.gpus()) * hosts_[type].cpus_per_gpu);
  }
  /// The same on each node of a running job's piece.
  double cpu_load(const Running& running, const Piece& piece) const {
    // The first of a demand's pieces holds all its CPUs.
    if (piece.cpus == 0 && state_.shape_of(running).request.cpus > 0) return 0;
    return cpu_load(cluster_.type_id(piece.node),
                    {.devices = piece.device_count, .share = piece.share, .cpus = piece.cpus}, profile_of(running.job));
  }
  /// The part of its CPU span that such a node draws under the load of all its jobs.
  double cpu_level(TypeId type, double load) const;

 private:
  struct Host {
    double cpus;
    double cpus_per_gpu;
    double packages;
  };

  double speed(const Running& running) const override;
  void deal_profiles(const RunState& state);

  const Cluster& cluster_;
  const RunState& state_;
  const PowerSettings& settings_;
  DrawnChips chips_;
  std::vector<double> nominal_spans_;
  std::vector<Host> hosts_;  ///< By type.
  std::vector<JobProfile> profiles_;
  std::vector<std::uint8_t> profile_ids_;        ///< By job; empty if there is one profile.
  std::vector<std::vector<double>> node_times_;  ///< By profile and node, of the slowest GPU. Empty if all are 1.
};

inline double Power::cpu_level(TypeId type, double load) const {
  const Host& host = hosts_[type];
  if (settings_.draw == Draw::proportional) return std::min(load / host.cpus, 1.0);
  return std::min(static_cast<double>(settings_.cpu.count_for(std::llround(load))) / host.packages, 1.0);
}

}  // namespace farm
