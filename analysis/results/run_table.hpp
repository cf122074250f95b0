#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace farm::analysis {

/// A file that is missing, damaged or not farm's, or a question that it cannot answer.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Role : std::uint8_t {
  label,   ///< Says which run this is or how it went: `run`, `cell`, `replication`, `status`, ...
  axis,    ///< `policy`, or a swept key.
  metric,  ///< Measured.
};

/// What a comparison must know of a metric. Files do not hold it: whoever opens one fills it in from the metric's
/// declaration, where the fields are explained.
struct ColumnTraits {
  double margin = 0.02;
  std::vector<std::string> guarded_modes = {};
  bool grows_with_backlog = false;
  bool set_by_arrivals = false;
  bool is_reference = false;
  int percentile = 0;
  std::string topic = {};
  std::string label = {};  ///< Of a metric that has a subject, the subject.
  std::string words = {};
  bool of_common_jobs = false;  ///< In runs with a `common_jobs_column`, it speaks of those jobs only.
};

struct ColumnInfo {
  std::string name;
  Role role = Role::label;
  std::string units;
  std::string description;
  std::string better;  ///< Of a metric: "lower", "higher" or "neither".
  std::string key;     ///< Of an axis: its dotted spec key.
  ColumnTraits traits = {};
};

/// A value for each run: numbers or texts, never both.
struct Column {
  ColumnInfo info;
  std::vector<double> numbers;
  std::vector<std::string> texts;
  std::vector<std::string> labels = {};  ///< Not stored: shorter names for the texts of an axis, if it needs them.
};

/// The group `/runs` of a results file: a row for each run, in plan order. A run that finished has the `status` "ok".
struct RunTable {
  std::size_t rows = 0;
  std::vector<Column> columns;
  bool has_windows = false;  ///< Some cell's replications are windows of a trace, which limits their number.
  std::vector<std::string> metrics = {};  ///< Not stored here: those that the spec asks about, the main one first.

  /// Null if there is none of that name.
  const Column* find(std::string_view name) const;
};

/// Throws BadInput.
RunTable read_run_table(const std::filesystem::path& file);

}  // namespace farm::analysis
