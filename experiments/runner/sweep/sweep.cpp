#include "experiments/runner/sweep/sweep.hpp"

#include <deque>
#include <map>
#include <utility>

#include "experiments/runner/store/interruption.hpp"
#include "experiments/runner/sweep/resume.hpp"

namespace farm::experiments {

Sweep::Sweep(const Plan& plan, SweepOptions options)
    : planned_(plan),
      options_(std::move(options)),
      store_(options_.output, options_.overwrite),
      evaluator_(store_, options_.threads, options_.progress) {
  if (!options_.overwrite) refuse_to_drop_runs(options_.output, store_.inventory(), planned_);
}

std::vector<RunId> Sweep::missing(const std::vector<RunId>& runs) const {
  return missing_runs(planned_, runs, store_.inventory());
}

void Sweep::run(const std::vector<RunId>& runs) {
  std::map<std::size_t, Configuration> configurations;
  const Evaluator::Tally tally = evaluator_.run(planned_.requests(missing(runs), configurations));
  outcome_.made += tally.made;
  outcome_.failed += tally.failed;
}

void Sweep::run(const std::vector<Probe>& probes) {
  std::deque<Configuration> configurations;
  std::vector<RunRequest> requests;
  for (const Probe& probe : probes) {
    const auto [settings, is_new] = probe_settings_.insert(with_rules(probe.settings));
    if (!is_new) continue;
    Configuration& configuration = configurations.emplace_back(planned_.configuration(probe.cell));
    configuration.settings = *settings;
    configuration.run = probe.run;
    requests.push_back({&configuration, RunKey::probe});
  }
  evaluator_.run(requests);
}

analysis::RunRecord Sweep::record(const Probe& probe) const {
  return store_.read({hash_of(with_rules(probe.settings)), RunKey::probe});
}

std::vector<RunId> Sweep::stored_runs() const {
  const std::map<RunKey, Stored>& stored = store_.inventory().runs;
  const std::vector<Cell>& cells = planned_.plan().cells;
  std::vector<RunId> runs;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const auto end = stored.lower_bound(planned_.key({cell, cells[cell].replications}));
    for (auto run = stored.lower_bound(planned_.key({cell, 0})); run != end; ++run) {
      runs.push_back({cell, run->first.replication});
    }
  }
  return runs;
}

Sweep::Outcome Sweep::finish() {
  const std::vector<RunId> runs = stored_runs();
  analysis::Results results{.provenance = planned_.provenance(options_.shard)};
  std::vector<std::size_t> cells;
  for (const RunId& run : runs) {
    if (cells.empty() || cells.back() != run.cell) cells.push_back(run.cell);
    results.runs.push_back({cells.size() - 1, run.replication});
  }
  results.cells = planned_.cell_table(cells);
  for (const analysis::Column& all : cell_columns_) {
    analysis::Column& column = results.cells.columns.emplace_back(analysis::Column{all.info});
    for (const std::size_t cell : cells) analysis::append_row(column, all, cell);
  }
  for (const std::string& settings : probe_settings_) {
    results.probes.push_back({settings, store_.read({hash_of(settings), RunKey::probe})});
  }
  results.record = [&](std::size_t row) {
    stop_if_interrupted();
    analysis::RunRecord stored = record(runs[row]);
    if (!planned_.records_jobs(runs[row])) stored.jobs.clear();
    return stored;
  };
  store_.publish(results);
  outcome_.runs = runs.size();
  return outcome_;
}

}  // namespace farm::experiments
