#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/run/scenario.hpp"
#include "policies/api/registry.hpp"

namespace farm::experiments {

inline constexpr int most_cells = 1'000'000;  ///< Before exclusions.
inline constexpr int most_runs = 10'000'000;

enum class RecordJobs : std::uint8_t { none, first, all };

/// A swept key, or `variant`.
struct Axis {
  std::string key;     ///< Dotted, as in the spec.
  std::string column;  ///< Its name in the table of runs.
  /// Numbers (in seconds, for durations) if every value is one, or else labels.
  std::variant<std::vector<double>, std::vector<std::string>> values;
};

/// When a cell has replications enough.
struct Precision {
  double relative_error = 0;  ///< Half the width of the 95% interval, as a share.
  std::string metric;
  bool is_share = false;
};

/// One combination of swept values.
struct Cell {
  std::size_t scenario = 0;      ///< Its place in `Plan::scenarios`.
  std::vector<int> coordinates;  ///< Its value's place on each axis; -1 for a policy option that its policy lacks.
  std::string policy_label;      ///< As written.
  policies::ResolvedPolicy policy;
  std::uint64_t seed = 1;
  int replications = 1;      ///< With a precision, the most.
  bool has_windows = false;  ///< Its replications are windows of a trace, which limits their number.
  std::optional<Precision> precision;
  Mode mode = Mode::sample;
  double expected_load = 0;  ///< Of a sample.
  RecordJobs record_jobs = RecordJobs::none;
  /// All that shapes its results, as sorted "key = value" lines: settings that differ from their defaults, the policy's
  /// description, and input files by content hash. A run's identity is a hash of this, the rules and its replication.
  std::string settings;
};

struct InputFile {
  std::string name;
  std::string hash;
};

/// A spec, checked and expanded. Every scenario in it has been built once without fault.
struct Plan {
  std::string name;
  std::string spec_text;      ///< As written.
  std::string resolved_text;  ///< A valid spec with overrides applied and defaults filled in.
  std::string command;  ///< The `farm run` that makes this plan, without an output, if it came from a command line.
  std::vector<InputFile> inputs;
  std::vector<std::string> notes;    ///< For the user, such as how many rows of a trace were skipped.
  std::vector<std::string> metrics;  ///< What the study is about, if the spec has no `metrics` and implies some.
  std::vector<Axis> axes;            ///< Without `policy`, which every cell has.
  /// Each builds a scenario anew, from any thread, so that a large sweep need not hold them all.
  std::vector<std::function<Scenario()>> scenarios;
  std::vector<Cell> cells;  ///< In plan order.
};

}  // namespace farm::experiments
