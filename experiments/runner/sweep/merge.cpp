#include "experiments/runner/sweep/merge.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "analysis/results/stored_runs.hpp"
#include "experiments/runner/store/interruption.hpp"
#include "experiments/runner/sweep/resume.hpp"
#include "experiments/runner/sweep/saturation.hpp"
#include "experiments/runner/sweep/shard_set.hpp"

namespace farm::experiments {
namespace {

/// The cells and runs of the shards seen so far.
class MergedRows {
 public:
  void add(const analysis::CellTable& cells, const std::vector<analysis::RunRow>& rows) {
    for (const auto& [row, replication] : rows) {
      runs_.push_back({cells.numbers[row], replication});
      // The shard with a cell's first replication has its capacity.
      if (!settings_.try_emplace(cells.numbers[row], cells.settings[row]).second && replication > 0) continue;
      for (const analysis::Column& column : cells.columns) {
        CellColumn& merged = column_like(column);
        merged.rows[cells.numbers[row]] = merged.values.numbers.size() + merged.values.texts.size();
        analysis::append_row(merged.values, column, row);
      }
    }
  }

  /// Sets the cells and the runs, in plan order.
  void fill(analysis::Results& results) {
    std::sort(runs_.begin(), runs_.end());
    runs_.erase(std::unique(runs_.begin(), runs_.end()), runs_.end());
    analysis::CellTable& cells = results.cells;
    for (const RunId& run : runs_) {
      if (cells.numbers.empty() || cells.numbers.back() != run.cell) {
        cells.numbers.push_back(run.cell);
        cells.settings.push_back(settings_.at(run.cell));
      }
      results.runs.push_back({cells.numbers.size() - 1, run.replication});
    }
    for (const CellColumn& merged : columns_) cells.columns.push_back(merged.in_order(cells.numbers));
  }

 private:
  struct CellColumn {
    analysis::Column values;
    std::map<std::size_t, std::size_t> rows;  ///< By cell.

    analysis::Column in_order(const std::vector<std::size_t>& cells) const {
      analysis::Column column{values.info};
      for (const std::size_t cell : cells) {
        if (const auto row = rows.find(cell); row != rows.end()) {
          analysis::append_row(column, values, row->second);
        } else if (values.texts.empty()) {
          column.numbers.push_back(std::numeric_limits<double>::quiet_NaN());
        } else {
          column.texts.emplace_back();
        }
      }
      return column;
    }
  };

  CellColumn& column_like(const analysis::Column& column) {
    for (CellColumn& known : columns_) {
      if (known.values.info.name == column.info.name) return known;
    }
    return columns_.emplace_back(CellColumn{{column.info}});
  }

  std::map<std::size_t, std::string> settings_;
  std::vector<CellColumn> columns_;
  std::vector<RunId> runs_;
};

}  // namespace

MergeOutcome merge_shards(const std::vector<std::filesystem::path>& shards, const std::filesystem::path& output,
                          bool overwrite) {
  analysis::Results results{.provenance = check_shards(shards)};
  RunStore store(output, overwrite);
  MergedRows rows;
  std::set<std::string> probes;
  for (const std::filesystem::path& shard : shards) {
    const RunStore::Borrowed borrowed = store.borrow(analysis::ResultsFile(shard));
    rows.add(borrowed.cells, borrowed.runs);
    probes.insert(borrowed.probes.begin(), borrowed.probes.end());
  }
  rows.fill(results);
  for (const std::string& settings : probes)
    results.probes.push_back({settings, store.read({hash_of(settings), RunKey::probe})});

  const std::vector<std::string>& settings = results.cells.settings;
  std::vector<RunKey> keys;
  std::vector<int> replications(settings.size());
  MergeOutcome outcome{.runs = results.runs.size()};
  for (const analysis::RunRow& run : results.runs) {
    keys.push_back({hash_of(settings[run.cell]), run.replication});
    replications[run.cell] = run.replication + 1;
    outcome.failed += store.inventory().find(keys.back()) == Stored::failure ? 1 : 0;
  }
  if (!overwrite) {
    refuse_to_drop_runs(output, store.inventory(),
                        KeptCells{settings.size(), [&](std::size_t cell) { return settings[cell]; },
                                  [&](std::size_t cell) { return replications[cell]; }});
  }
  results.record = [&](std::size_t row) {
    stop_if_interrupted();
    return store.read(keys[row]);
  };
  judge_saturation(results);
  store.publish(results);
  return outcome;
}

}  // namespace farm::experiments
