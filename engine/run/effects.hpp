#pragma once

#include <memory>
#include <vector>

#include "engine/effects/elastic/scaling.hpp"
#include "engine/kernel/effect.hpp"

namespace farm {

class JobSource;
class Scenario;
struct WorkloadSettings;

/// The effects that a scenario turns on, for one run.
class Effects {
 public:
  /// Publishes each of them in the state, and with them what else policies may look up about the scenario.
  Effects(const Scenario& scenario, RunState& state);

  /// In the order in which they hear of things.
  std::vector<Effect*> all() const;
  /// Whether any of them could act or report otherwise if a job got other empty nodes.
  bool tell_nodes_apart() const { return tell_nodes_apart_; }
  /// The one that decides when jobs arrive, if any does.
  JobSource* source() const { return source_; }

 private:
  enum class Nodes : std::uint8_t { ignored, told_apart };

  template <class Made, class... Settings>
  const Made& add(Nodes nodes, const Settings&... settings);
  void add_estimates(const WorkloadSettings& workload);
  void add_tenancy(const Scenario& scenario);
  void add_elastic(const Scenario& scenario);
  void add_hardware(const Scenario& scenario);
  void add_power(const Scenario& scenario);

  RunState& state_;
  bool is_timed_;
  Scaling scaling_;
  std::vector<std::unique_ptr<Effect>> effects_;
  JobSource* source_ = nullptr;
  bool tell_nodes_apart_ = false;
};

}  // namespace farm
