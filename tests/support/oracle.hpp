#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/oracle_machine.hpp"
#include "tests/support/random_scenario.hpp"

// A slow simulator that scans everything and shares no logic with the engine, to check the engine against.
namespace farm::testing::oracle {

/// A job on its GPUs.
struct Attempt {
  const TestJob* job;
  SimTime start;
  Place place;
};

/// What a placement's score or a limit may look at.
struct Moment {
  SimTime now;
  const TestJob& job;
  std::span<const Attempt> running;
};

enum class Admission : std::uint8_t { strict, skip, easy, easy_sjbf, conservative };

/// The options of `preempt`.
struct Preemption {
  SimTime checkpoint = 20s;
  SimTime restart = 20s;
  SimTime gang_restart = 20s;
  bool lose_work = false;
};

struct Rules {
  /// Lowest first, then by arrival.
  std::function<std::int64_t(const TestJob&)> order = [](const TestJob&) { return 0; };
  Admission admission = Admission::strict;
  /// Scores one piece of a job; see `find_place`.
  std::function<Score(const Moment&, const Machine&, const Holding&)> placement;
  /// For a placement that draws lots: a run whose places are copied, once checked, in place of a score.
  const Schedule* choices = nullptr;
  /// Whether a job may start, room aside. Starting other jobs must never open it.
  std::function<bool(const Moment&)> limit;
  int depth = 0;       ///< Of conservative backfilling; 0 is all.
  SimTime interval{};  ///< Between rounds; 0 decides at every change.

  std::optional<Preemption> preemption;  ///< Not with conservative backfilling.
  std::map<std::string, double> speeds;  ///< By model, over that of the model measured on. Others have 1.
  double sharing = 1;                    ///< How many times as long a job runs beside one other on its device.
};

/// From parts joined by "+": fifo, sjf or priority; any admission above; first-fit, best-fit or spread; preempt.
/// Other names leave their part at its default, for the caller to set.
Rules rules_named(std::string_view policy);

/// The starts, ends and nodes of the jobs. Throws std::logic_error if some job can never start.
Schedule simulate(const TestScenario& scenario, const Rules& rules);

}  // namespace farm::testing::oracle
