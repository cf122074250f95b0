#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "experiments/traces/read.hpp"
#include "experiments/traces/table/conditions.hpp"
#include "experiments/traces/table/job_format.hpp"

namespace farm::experiments::traces {

inline constexpr std::int64_t most_trace_jobs = 100'000'000;

/// Turns the rows of one file into records, by its format and the user's options.
class JobReader {
 public:
  /// Recognises the format. `options` must outlive the reader.
  JobReader(const std::filesystem::path& path, const ReadOptions& options);

  const JobFormat& format() const { return format_; }
  const Table& table() const { return table_; }
  Clock clock() const { return columns_.spelling.clock; }

  /// Binds the columns. A table of parts follows none of the options that name columns, since those are the job
  /// table's.
  void bind(bool as_parts);
  bool has_times() const { return has_times_; }
  /// The `extra_columns`, in order.
  const std::vector<ColumnReader>& extras() const { return extras_; }

  /// Reads the next row, with job totals, into the same record as the last. False at the end.
  bool next(JobRecord& job);
  /// Works out the run time and wait, makes the request one that farm can place, and applies `where:` to farm's fields.
  void complete(JobRecord& job);

  /// What the user should know, once all rows are read.
  std::vector<std::string> notes() const;

 private:
  struct ColumnFilter {
    ColumnReader column;
    Conditions conditions;
  };
  struct FieldFilter {
    std::size_t field;
    Conditions conditions;
  };

  void bind_filters();
  void check_fields();
  bool is_bound(std::size_t field) const;
  void read(const Columns::Bound& bound, JobRecord& job);
  void count_instances(JobRecord& job, const MigRequest& profile) const;
  void fit_to_workers(JobRecord& job) const;
  void keep_to_one_cluster(std::string_view cluster);
  void tally(const JobRecord& job);

  const ReadOptions& options_;
  Table table_;
  const JobFormat& format_;
  Columns columns_;
  std::vector<Columns::Bound> declared_;
  std::vector<Columns::Bound> chosen_;
  Refiner refine_;
  JobFigures blank_;  ///< Copying this compiles to quicker code than clearing does.
  std::vector<ColumnFilter> column_filters_;
  std::vector<FieldFilter> field_filters_;
  std::vector<ColumnReader> extras_;
  bool per_worker_ = false;
  bool has_times_ = true;
  bool has_gpus_ = false;
  std::string cluster_;
  double work_ = 0, allocated_work_ = 0;  ///< Of the jobs whose allocated GPUs are known.
  /// Whether all arrivals so far could be a spreadsheet's day numbers, and whether any has a fraction.
  bool may_be_day_numbers_ = false;
  bool has_day_fractions_ = false;
};

}  // namespace farm::experiments::traces
