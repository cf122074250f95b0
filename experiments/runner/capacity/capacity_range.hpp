#pragma once

#include <memory>
#include <string>

#include "engine/run/scenario.hpp"

namespace farm::experiments {

/// The loads or cluster sizes that a capacity search may try, as steps from the hardest to the easiest.
class CapacityRange {
 public:
  virtual ~CapacityRange() = default;

  virtual int start() const = 0;
  virtual int last() const = 0;
  /// The load or the count of nodes.
  virtual double value(int step) const = 0;
  /// The hardest step that the true threshold may reach, given the first step that may meet the target.
  virtual int hard_end(int may_meet) const = 0;

  /// Throws InputError for a step that cannot be built.
  virtual Scenario scenario(int step) const = 0;
  /// Whether the step rejects jobs that an easier one would run.
  virtual bool rejects_more(const Scenario& /*at*/, const JobList& /*jobs*/) const { return false; }
  virtual JobList jobs(const Scenario& at, Seed seed) const = 0;
  /// Without the jobs that the search leaves out at every step.
  virtual JobList counted(const Scenario& /*at*/, JobList list) const { return list; }
  virtual double expected_load(const Scenario& at) const = 0;
};

/// The most that any device speeds a job up over `workload.measured_on`, and at least 1. No higher load can be carried.
double highest_speed(const Scenario& scenario);

// Each keeps a reference to `base`, and throws InputError if the search does not suit it.
std::unique_ptr<CapacityRange> range_of_loads(const Scenario& base);
/// `group` is a name, a place from 0, or empty for the only one.
std::unique_ptr<CapacityRange> range_of_sizes(const Scenario& base, const std::string& group);

}  // namespace farm::experiments
