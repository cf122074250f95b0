#pragma once

#include <memory>
#include <vector>

#include "engine/effects/hardware/hardware_settings.hpp"
#include "engine/effects/tenancy/tenant_rules.hpp"
#include "engine/model/cluster.hpp"
#include "engine/workload/workload.hpp"

namespace farm {

namespace grid {
struct Settings;
}
struct FragmentationBasis;
class IdleCauses;
class UsableCapacity;
struct PowerSettings;
struct ProfileSettings;

/// Everything that shapes a run, apart from its policy and seed.
struct ScenarioSettings {
  std::vector<NodeGroup> nodes;
  bool shuffle_nodes = false;  ///< Each replication gets its own node order.
  WorkloadSettings workload;
  TenantRules tenants;
  HardwareSettings hardware;
  std::shared_ptr<const grid::Settings> grid;       ///< Set if the nodes are desktops with owners.
  std::shared_ptr<const PowerSettings> power;       ///< Null if power is off.
  std::shared_ptr<const ProfileSettings> profiles;  ///< Null without training profiles.
  /// The most GPUs that any node of the sweep has, so that all its histograms share their edges.
  int largest_node = 0;
};

/// Settings with all that can be worked out before a run. Immutable, so runs on any thread share it.
class Scenario {
 public:
  /// Throws InputError, with the spec key at fault, for settings that no run could follow.
  explicit Scenario(ScenarioSettings settings);

  const ScenarioSettings& settings() const { return settings_; }
  const Cluster& cluster() const { return cluster_; }
  const Workload& workload() const { return workload_; }
  /// What the workload's typical request can use, from which fragmentation follows.
  const UsableCapacity& usable_capacity() const { return *usable_capacity_; }
  FragmentationBasis fragmentation_basis() const;
  /// A generous estimate of the memory that one run needs.
  std::int64_t bytes_per_run(bool record_jobs) const;

 private:
  ScenarioSettings settings_;
  Cluster cluster_;
  Workload workload_;
  std::shared_ptr<const UsableCapacity> usable_capacity_;
  std::shared_ptr<const IdleCauses> idle_causes_;
};

}  // namespace farm
