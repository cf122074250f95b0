#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/results/run_table.hpp"

namespace farm::analysis {

/// Raised when a reader of the last format would misread a file.
inline constexpr int format_version = 2;

struct StoredInput {
  std::string name;
  std::string hash;
};

/// Where a file's runs came from.
struct Provenance {
  std::string name;  ///< The spec's.
  int rules_version = 0;
  std::string farm_version;
  std::string farm_commit;
  std::string spec_text;      ///< As written.
  std::string resolved_text;  ///< A valid spec with overrides applied and defaults filled in.
  std::string command;        ///< The `farm run` that made the plan, without its output.
  std::vector<StoredInput> inputs;
  std::string plan_hash;  ///< Equal in all shards of one sweep.
  int shard_index = 0;
  int shard_count = 0;  ///< 0 unless the file is a shard.
};

struct RowRange {
  std::size_t first = 0;
  std::size_t count = std::numeric_limits<std::size_t>::max();  ///< Stops at the last row.
};

/// A series or a histogram: `width` values for each run, NaN where a run has none.
struct RunMatrix {
  ColumnInfo info;
  std::size_t rows = 0;
  std::size_t width = 0;
  std::vector<double> values;
  std::vector<double> edges;  ///< Of a histogram: one more than `width`.
  std::string edge_units;

  std::span<const double> row(std::size_t index) const { return {values.data() + index * width, width}; }
};

/// A results file, open for reading. Every member throws BadInput for a file that is missing, damaged or not farm's.
/// All of these, in any thread, share one HDF5 library that is not thread-safe.
class ResultsFile {
 public:
  explicit ResultsFile(const std::filesystem::path& file);
  ~ResultsFile();

  const std::filesystem::path& path() const;
  Provenance provenance() const;

  /// The members of "runs", "cells", "jobs", "series", "histograms" or another group; none if it is missing.
  std::vector<std::string> names(const std::string& group) const;
  /// The length of a group of columns.
  std::size_t rows(const std::string& group) const;
  /// One column, or all, of "runs", "cells", "jobs" or "probes".
  Column column(const std::string& group, const std::string& name, RowRange range = {}) const;
  RunTable table(const std::string& group, RowRange range = {}) const;

  RunMatrix series(const std::string& name, RowRange runs = {}) const;
  RunMatrix histogram(const std::string& name, RowRange runs = {}) const;
  /// The rows of "jobs" that belong to a run; none if its jobs were not recorded.
  RowRange job_rows(std::size_t run) const;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace farm::analysis
