#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/report/html.hpp"
#include "analysis/report/page_data.hpp"
#include "analysis/statistics/readable.hpp"
#include "engine/run/meters.hpp"
#include "engine/run/metric_groups.hpp"
#include "experiments/cli/arguments/output_guard.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/files/new_file.hpp"
#include "experiments/replay/stored_study.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/site_check/check_model.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

constexpr std::size_t most_replays = 16;
/// Larger runs make a page too large to mail, so they are replayed only if they are named.
constexpr double most_jobs_by_default = 150'000;
constexpr std::size_t most_holds_by_default = 300'000;

analysis::StudyResults results_for_page(const Arguments& arguments, StoredStudy& study) {
  const analysis::ResultsFile& file = study.file();
  const analysis::Cells& cells = study.cells();
  analysis::Question question{.metrics = arguments.texts("metric"),
                              .along = arguments.has("along") ? *arguments.text("along") : key_worth_comparing(cells),
                              .run_command = extending_command(file.provenance().command, file.path())};
  if (const auto baseline = arguments.text("baseline")) question.baseline = {*baseline, parse_number(*baseline)};
  const auto in_parallel = [](std::size_t count, const std::function<void(std::size_t)>& task) {
    tbb::task_arena(available_threads()).execute([&] { tbb::parallel_for(std::size_t{0}, count, task); });
  };
  try {
    study.prepare_for(question);
    return compare_all(cells, question, in_parallel);
  } catch (const analysis::UnknownName& unknown) {
    throw InputError(unknown.what(), {.place = file.path().string(), .advice = suggest(unknown.name, unknown.known)});
  }
}

std::vector<std::size_t> named_rows(const Arguments& arguments, const Replayer& replayer) {
  std::vector<std::size_t> rows;
  for (const std::string& list : arguments.texts("run")) {
    if (list.empty()) throw InputError("--run is empty", {.advice = "give a run's number; farm export lists them"});
    for (const std::string& number : split(list, ',')) {
      if (const std::size_t row = replayer.row_of(number); std::ranges::count(rows, row) == 0) rows.push_back(row);
      if (rows.size() > most_replays) throw InputError(fmt::format("a page holds at most {} runs", most_replays));
    }
  }
  return rows;
}

InputError too_large(double run, std::int64_t count, std::string_view noun) {
  return InputError(fmt::format("a timeline of {} would make the page large", analysis::counted(count, noun)),
                    {.advice = fmt::format("ask for it with --run {}", run)});
}

/// A run that cannot be replayed gets a note in its place.
std::vector<std::string> replay_for_page(Replayer& replayer, const analysis::RunTable& table,
                                         const std::vector<std::size_t>& rows, bool are_named,
                                         analysis::ReplayIndex& index) {
  std::vector<std::string> schedules;
  const analysis::Column* jobs = table.find("jobs");
  for (const std::size_t row : rows) {
    const double run = table.find("run")->numbers[row];
    try {
      if (!are_named && jobs != nullptr && jobs->numbers[row] > most_jobs_by_default) {
        throw too_large(run, static_cast<std::int64_t>(jobs->numbers[row]), "job");
      }
      const analysis::Schedule schedule = replayer.replay(row);
      if (!are_named && schedule.holds.size() > most_holds_by_default) {
        throw too_large(run, std::ssize(schedule.holds), "bar");
      }
      schedules.push_back(schedule_json(schedule));
      index.rows.push_back(row);
    } catch (const InputError& error) {
      const std::string& advice = error.detail().advice;
      index.notes.push_back(
          fmt::format("Run {} is not shown: {}{}.", run, error.what(), advice.empty() ? "" : "; " + advice));
      fmt::print(stderr, "note: {}\n", index.notes.back());
    }
  }
  return schedules;
}

/// The first cell's replays against the log's own waits: in a what-if study it is the cluster as it is, whatever the
/// baseline. Nothing if they cannot be set against them, or not be replayed.
std::optional<analysis::ModelCheck> check_for_page(StoredStudy& study) {
  constexpr double most_replications = 20;
  constexpr double most_jobs_in_all = 3e6;
  if (study.cells().all().empty()) return std::nullopt;
  const analysis::CellRuns& cell = study.cells().all().front();
  if (std::isnan(study.cells().mean(cell, "recorded_wait_mean"))) return std::nullopt;
  const double wanted = std::clamp(most_jobs_in_all / study.cells().mean(cell, "jobs"), 3.0, most_replications);
  try {
    std::vector<Replay> replays;
    for (const std::size_t row : cell.finished) {
      if (static_cast<double>(replays.size()) < wanted) replays.push_back(study.replayer().prepare(row));
    }
    if (!can_be_checked(*replays.front().scenario)) return std::nullopt;
    const ReplayedLog log = replay_log(
        *replays.front().scenario, static_cast<int>(replays.size()),
        [&](int replication, std::vector<Observer*> observers) { replays[replication].run(std::move(observers)); });
    if (log.jobs.empty()) return std::nullopt;
    analysis::ModelCheck check = check_model(log);
    check.subject = describe(study.cells(), cell);
    if (replays.size() > 1 && static_cast<double>(replays.size()) < most_replications / 2) {
      check.notes.emplace_back("So few replications give wide bands, which can hide a fault. farm site check uses 20.");
    }
    return check;
  } catch (const InputError& error) {
    fmt::print(stderr, "note: The model is not checked against the log: {}.\n", error.what());
    return std::nullopt;
  }
}

std::string group_of_metric(std::string_view column) {
  const Quantity* metric = metric_of_column(column);
  for (const MetricGroup& group : metric_groups()) {
    if (std::ranges::count(group.metrics, metric) > 0) return std::string(group.title);
  }
  return "Your own";
}

int write_report(const Arguments& arguments, const policies::Registry& registry) {
  if (const std::string_view missing = analysis::page_assets().missing; !missing.empty()) {
    throw std::runtime_error(fmt::format("this farm was built without the report's page\n  {}", missing));
  }
  StoredStudy study(*arguments.text("FILE"), registry, arguments.text("spec-folder"));
  const analysis::ResultsFile& file = study.file();
  const std::filesystem::path page =
      arguments.text("output").value_or(std::filesystem::path(file.path()).replace_extension(".html").string());
  const analysis::Cells& cells = study.cells();
  Replayer& replayer = study.replayer();
  std::vector<std::size_t> rows = named_rows(arguments, replayer);
  const bool are_named = !rows.empty();
  guard_output(page, arguments, {.signature = "<!doctype html>"});

  const analysis::StudyResults results = results_for_page(arguments, study);
  if (!are_named && cells.mode() != "fill") rows = runs_worth_a_look(cells, results);
  analysis::ReplayIndex index{.check = check_for_page(study)};
  const std::vector<std::string> schedules = replay_for_page(replayer, cells.table(), rows, are_named, index);
  NewFile output(page);
  output.append(
      analysis::html_page(study_json(file, cells, results, index, {curve_traits, group_of_metric}), schedules));
  output.commit();
  fmt::print("{}\n", page.string());
  return 0;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "Turn a results file into a web page of findings, charts and a dashboard",
      .operands = {{"FILE"}},
      .options = {{"output,o", "PAGE.html", "the page (default: beside the results file)"},
                  {"run", "N",
                   "a run to show in detail, up to 16 (default: the baseline and its best rival at the highest load)",
                   true},
                  {"metric", "M", "the metric that the findings lead with (default: as in farm compare)"},
                  {"along", "KEY", "what to compare: policy (the default, if it is swept), variant, or any swept key"},
                  {"baseline", "VALUE", "the value to compare against (default: the first listed)"},
                  replay_folder_option},
      .run = write_report,
      .details = "The page opens offline and needs no server. Its path goes to standard output."};
}

}  // namespace farm::experiments
