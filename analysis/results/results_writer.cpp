#include "analysis/results/results_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <limits>
#include <memory>
#include <system_error>

#include "analysis/results/dataset_writer.hpp"
#include "analysis/results/record_census.hpp"

namespace farm::analysis {
namespace {

using hdf5::DatasetShape;
using hdf5::DatasetWriter;
using hdf5::Storage;

constexpr std::size_t fingerprint_digits = 16;

ColumnInfo label_info(std::string name, std::string description) {
  return {.name = std::move(name), .description = std::move(description)};
}

ColumnInfo cell_info() { return label_info("cell", "The combination of swept values, by its place in the plan"); }

DatasetShape shape_of(const Column& column, std::size_t rows) {
  DatasetShape shape{.storage = Storage::text, .rows = rows};
  for (const std::string& text : column.texts) shape.longest_text = std::max(shape.longest_text, text.size());
  if (column.numbers.empty()) return shape;
  const bool whole = std::all_of(column.numbers.begin(), column.numbers.end(), is_whole);
  shape.storage = whole && column.info.role != Role::metric ? Storage::integer : Storage::float64;
  return shape;
}

/// Counts are integers, unless some row has none and needs NaN.
DatasetShape shape_of(const Field& field, std::size_t rows) {
  constexpr std::size_t longest_number = 24;
  if (field.text) return {Storage::text, rows, 0, std::max(field.width, field.numeric ? longest_number : 0)};
  const std::string& units = field.info.units;
  const bool count = (units.empty() || units == "jobs" || units == "count") && !field.info.name.ends_with("_mean");
  return {count && field.whole && field.values == rows ? Storage::integer : Storage::float64, rows};
}

void write_column(const H5::Group& group, const Column& column) {
  DatasetWriter writer(group, column.info, shape_of(column, column.numbers.size() + column.texts.size()));
  for (const double number : column.numbers) writer.add(number);
  for (const std::string& text : column.texts) writer.add(text);
}

void write_provenance(const H5::H5File& file, const Provenance& provenance) {
  hdf5::set_attribute(file, "format_version", format_version);
  hdf5::set_attribute(file, "rules_version", provenance.rules_version);
  hdf5::set_attribute(file, "farm_version", provenance.farm_version);
  hdf5::set_attribute(file, "farm_commit", provenance.farm_commit);
  hdf5::set_attribute(file, "name", provenance.name);
  hdf5::set_attribute(file, "plan_hash", provenance.plan_hash);
  if (provenance.shard_count > 0) {
    hdf5::set_attribute(file, "shard_index", provenance.shard_index);
    hdf5::set_attribute(file, "shard_count", provenance.shard_count);
  }
  const H5::Group spec = hdf5::create_group(file, "spec");
  hdf5::write_text(spec, label_info("written", "The spec as it was written"), provenance.spec_text);
  hdf5::write_text(spec, label_info("resolved", "The spec with overrides and defaults"), provenance.resolved_text);
  hdf5::write_text(spec, label_info("command", "The command that made the plan, without its output"),
                   provenance.command);

  Column names{label_info("name", "An input file")};
  Column hashes{label_info("hash", "A hash of the file's content")};
  for (const StoredInput& input : provenance.inputs) {
    names.texts.push_back(input.name);
    hashes.texts.push_back(input.hash);
  }
  const H5::Group inputs = hdf5::create_group(file, "inputs");
  write_column(inputs, names);
  write_column(inputs, hashes);
}

void write_cells(const H5::H5File& file, const CellTable& cells) {
  const H5::Group group = hdf5::create_group(file, "cells");
  write_column(group, {cell_info(), {cells.numbers.begin(), cells.numbers.end()}});
  for (const Column& column : cells.columns) write_column(group, column);
  write_column(group, {label_info("settings", "All that shapes the cell's results"), {}, cells.settings});
}

void write_probes(const H5::H5File& file, const std::vector<StoredProbe>& probes) {
  if (probes.empty()) return;
  Column settings{label_info("settings", "All that shapes the probe's results")};
  Column names{label_info("metric", "What was measured")};
  Column values{label_info("value", "The metric's value, in its own units")};
  for (const StoredProbe& probe : probes) {
    for (std::size_t index = 0; index < probe.record.metrics.size(); ++index) {
      settings.texts.push_back(probe.settings);
      names.texts.push_back(probe.record.layout->metrics[index].name);
      values.numbers.push_back(probe.record.metrics[index]);
    }
  }
  const H5::Group group = hdf5::create_group(file, "probes");
  for (const Column* column : {&settings, &names, &values}) write_column(group, *column);
}

/// The datasets of one group's fields. Those that a record lacks get missing values.
class FieldWriters {
 public:
  /// A field gives way to a dataset of the same name.
  void create(const H5::Group& group, ColumnInfo info, const DatasetShape& shape) {
    while (group.nameExists(info.name)) info.name += '_';
    writers_.emplace_back(group, info, shape);
  }

  /// Calls `add(writer, index)` for the record's entries, which belong to the fields at `places`.
  template <class Add>
  void write(const std::vector<std::size_t>& places, std::size_t rows, const Add& add) {
    filled_.assign(writers_.size(), false);
    for (std::size_t index = 0; index < places.size(); ++index) {
      if (!filled_[places[index]]) add(writers_[places[index]], index);
      filled_[places[index]] = true;
    }
    for (std::size_t place = 0; place < writers_.size(); ++place) {
      for (std::size_t row = 0; !filled_[place] && row < rows; ++row) writers_[place].add_missing();
    }
  }

 private:
  std::deque<DatasetWriter> writers_;
  std::vector<bool> filled_;
};

/// Writes `/runs`, `/histograms`, `/series` and `/jobs` side by side, a record at a time.
class RunsWriter {
 public:
  RunsWriter(const H5::H5File& file, const Results& results, const RecordCensus& census)
      : results_(results), census_(census) {
    const std::size_t rows = results.runs.size();
    const H5::Group runs = hdf5::create_group(file, "runs");
    create_labels(runs);
    for (const Field& field : census.metrics.list) metrics_.create(runs, field.info, shape_of(field, rows));

    const H5::Group histograms = hdf5::create_group(file, "histograms");
    for (const Field& field : census.histograms.list) {
      const H5::Group group = hdf5::create_group(histograms, field.info.name);
      ColumnInfo info = field.info;
      info.name = "counts";
      histograms_.create(group, info, {Storage::float64, rows, field.width});
      DatasetWriter edges(group, {.name = "edges", .units = field.edge_units, .description = "The edges of the bins"},
                          {Storage::float64, field.edges.size()});
      for (const double edge : field.edges) edges.add(edge);
    }

    const H5::Group series = hdf5::create_group(file, "series");
    for (const Field& field : census.series.list)
      series_.create(series, field.info, {Storage::float32, rows, field.width});

    if (census.jobs == 0) return;
    const H5::Group jobs = hdf5::create_group(file, "jobs");
    job_run_ = std::make_unique<DatasetWriter>(jobs, label_info("run", "The job's run"),
                                               DatasetShape{Storage::integer, census.jobs});
    for (const Field& field : census.job_columns.list) jobs_.create(jobs, field.info, shape_of(field, census.jobs));
  }

  void add(std::size_t row, const RunRecord& record) {
    const RecordCensus::Places& places = census_.places(record);
    add_labels(row, record);
    metrics_.write(places.metrics, 1, [&](DatasetWriter& to, std::size_t index) { to.add(record.metrics[index]); });
    histograms_.write(places.histograms, 1, [&](DatasetWriter& to, std::size_t index) {
      to.add_row(record.histograms[index], record.histograms[index].back() * 0);  // NaN stays NaN.
    });
    series_.write(places.series, 1, [&](DatasetWriter& to, std::size_t index) {
      to.add_row(record.series[index], std::numeric_limits<double>::quiet_NaN());
    });
    if (record.job_count() > 0) add_jobs(row, record, places.job_columns);
  }

 private:
  void create_labels(const H5::Group& runs) {
    const std::size_t rows = results_.runs.size();
    const DatasetShape integers{Storage::integer, rows};
    const auto texts = [&](std::size_t longest) { return DatasetShape{Storage::text, rows, 0, longest}; };
    labels_.emplace_back(runs, label_info("run", "The run's row, in plan order"), integers);
    labels_.emplace_back(runs, cell_info(), integers);
    labels_.emplace_back(runs, label_info("replication", "Runs of one replication meet the same jobs"), integers);
    for (const Column& column : results_.cells.columns) labels_.emplace_back(runs, column.info, shape_of(column, rows));
    labels_.emplace_back(runs, label_info("status", "ok, failed or stalled"), texts(census_.longest_status));
    labels_.emplace_back(runs, label_info("error", "Why the run did not finish"), texts(census_.longest_error));
    labels_.emplace_back(runs, label_info("fingerprint", "A hash of every job's start and end"),
                         texts(fingerprint_digits));
  }

  void add_labels(std::size_t row, const RunRecord& record) {
    const RunRow& run = results_.runs[row];
    auto label = labels_.begin();
    (label++)->add(static_cast<double>(row));
    (label++)->add(static_cast<double>(results_.cells.numbers[run.cell]));
    (label++)->add(run.replication);
    for (const Column& column : results_.cells.columns) {
      column.texts.empty() ? (label++)->add(column.numbers[run.cell]) : (label++)->add(column.texts[run.cell]);
    }
    (label++)->add(record.status);
    (label++)->add(record.error);
    label->add(record.ok() ? fmt::format("{:0{}x}", record.fingerprint, fingerprint_digits) : std::string());
  }

  void add_jobs(std::size_t row, const RunRecord& record, const std::vector<std::size_t>& places) {
    for (std::size_t job = 0; job < record.job_count(); ++job) job_run_->add(static_cast<double>(row));
    jobs_.write(places, record.job_count(), [&](DatasetWriter& to, std::size_t index) {
      const bool as_text = census_.job_columns.list[places[index]].text;
      for (const std::string& text : record.jobs[index].texts) to.add(text);
      for (const double number : record.jobs[index].numbers) as_text ? to.add(fmt::to_string(number)) : to.add(number);
    });
  }

  const Results& results_;
  const RecordCensus& census_;
  std::deque<DatasetWriter> labels_;
  FieldWriters metrics_, histograms_, series_, jobs_;
  std::unique_ptr<DatasetWriter> job_run_;
};

void write_groups(const H5::H5File& file, const Results& results, const RecordCensus& census) {
  write_provenance(file, results.provenance);
  write_cells(file, results.cells);
  write_probes(file, results.probes);
  RunsWriter runs(file, results, census);
  for (std::size_t row = 0; row < results.runs.size(); ++row) runs.add(row, results.record(row));
}

/// HDF5 crashes on closing a file that it cannot flush. So the file stays open, and the process will end before the
/// library's own exit handler can close it.
void abandon(std::unique_ptr<H5::H5File> file) {
  const auto end_at_once = [](int status, void*) {
    std::fflush(nullptr);
    std::_Exit(status);
  };
  on_exit(end_at_once, file.release());
}

}  // namespace

void append_row(Column& target, const Column& source, std::size_t row) {
  source.texts.empty() ? target.numbers.push_back(source.numbers.at(row))
                       : target.texts.push_back(source.texts.at(row));
}

void write_results(const std::filesystem::path& file, const Results& results) {
  RecordCensus census;
  for (std::size_t row = 0; row < results.runs.size(); ++row) census.add(results.record(row));

  std::unique_ptr<H5::H5File> output;
  try {
    errno = 0;
    output = std::make_unique<H5::H5File>(file.string(), H5F_ACC_TRUNC, H5::FileCreatPropList::DEFAULT,
                                          hdf5::writing_access());
    write_groups(*output, results, census);
    output->flush(H5F_SCOPE_LOCAL);
    output->close();
  } catch (const H5::Exception&) {
    const int cause = errno == 0 ? EIO : errno;
    if (output) abandon(std::move(output));
    throw std::system_error(cause, std::generic_category(), "cannot write " + file.string());
  }
}

}  // namespace farm::analysis
