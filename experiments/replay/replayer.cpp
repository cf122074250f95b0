#include "experiments/replay/replayer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/results/run_record.hpp"
#include "engine/run/simulate.hpp"
#include "experiments/replay/attempt_recorder.hpp"
#include "experiments/replay/rejection_recorder.hpp"
#include "experiments/replay/wait_recorder.hpp"
#include "experiments/runner/sweep/planned_runs.hpp"
#include "experiments/spec/load/load_plan.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

constexpr const char* same_program_advice = "use the farm and the plug-ins that made the file, or run the spec again";

/// A log that is stretched or sampled no longer keeps its dates.
std::optional<analysis::Microseconds> origin_of(const WorkloadSettings& workload) {
  const bool is_as_logged = workload.mode == Mode::replay && workload.trace && !workload.load && !workload.rate;
  return is_as_logged && workload.trace->origin ? std::optional(workload.trace->origin->count()) : std::nullopt;
}

}  // namespace

Replayer::Replayer(const analysis::ResultsFile& file, const analysis::Cells& cells, const policies::Registry& registry,
                   std::optional<std::filesystem::path> folder)
    : file_(file), cells_(cells), registry_(registry), folder_(std::move(folder)), provenance_(file.provenance()) {}

const analysis::Column& Replayer::column(std::string_view name) const {
  const analysis::Column* found = cells_.table().find(name);
  if (found == nullptr) throw analysis::BadInput(fmt::format("the table of runs has no column \"{}\"", name));
  return *found;
}

std::size_t Replayer::row_of(std::string_view number) const {
  const std::vector<double>& runs = column("run").numbers;
  const auto found = std::ranges::find(runs, static_cast<double>(parse_integer(number).value_or(-1)));
  if (found != runs.end()) return found - runs.begin();
  throw InputError(fmt::format("there is no run {}", in_quotes(number)),
                   {.place = file_.path().string(),
                    .advice = runs.empty() ? "the file holds no runs"
                                           : fmt::format("its runs go from {} to {}; farm export lists them",
                                                         runs.front(), runs.back())});
}

void Replayer::check_replayable(std::size_t row) const {
  if (column("status").texts.at(row) != analysis::status_ok) {
    throw InputError("the run did not finish: " + column("error").texts.at(row));
  }
  if (const analysis::Column* mode = cells_.table().find("mode"); mode != nullptr && mode->texts.at(row) == "fill") {
    throw InputError("a fill has no clock, so its runs have no timeline and no waits",
                     {.advice = "farm report draws how the cluster filled"});
  }
  if (provenance_.rules_version != rules_version) {
    throw InputError(fmt::format("the file was made under rules_version {}, and this farm follows {}",
                                 provenance_.rules_version, rules_version),
                     {.advice = fmt::format("use farm {} ({}), or run the spec again", provenance_.farm_version,
                                            provenance_.farm_commit)});
  }
}

// An input is stored as the spec's folder, as seen from where farm ran, followed by its name in the spec.
std::vector<std::filesystem::path> Replayer::likely_folders() const {
  if (folder_) return {*folder_};
  const std::filesystem::path beside = std::filesystem::absolute(file_.path()).parent_path();
  std::vector<std::filesystem::path> folders;
  const auto add = [&](const std::filesystem::path& folder) {
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  };
  for (const std::filesystem::path& origin : {std::filesystem::path(), beside.parent_path(), beside}) {
    for (const analysis::StoredInput& input : provenance_.inputs) {
      for (std::filesystem::path folder = input.name; folder.has_relative_path();) {
        add(origin / (folder = folder.parent_path()));
      }
    }
    add(origin);
  }
  return folders;
}

InputError Replayer::mismatch(const Plan& plan) const {
  for (const InputFile& input : plan.inputs) {
    if (std::ranges::count(provenance_.inputs, input.hash, &analysis::StoredInput::hash) == 0) {
      return InputError(fmt::format("{} has changed since the runs were made", input.name),
                        {.advice = "give the folder that has the original with --spec-folder, or run the spec again"});
    }
  }
  return InputError("the stored spec no longer gives the settings of this run", {.advice = same_program_advice});
}

const Cell& Replayer::planned_cell(std::size_t row) {
  const std::vector<double> numbers = file_.column("cells", "cell").numbers;
  const std::size_t place = std::ranges::find(numbers, column("cell").numbers.at(row)) - numbers.begin();
  const std::string settings = file_.column("cells", "settings", {place, 1}).texts.at(0);
  const auto find = [&] {
    return std::ranges::find_if(plan_->cells, [&](const Cell& cell) {
      return without_own_metrics(with_rules(cell.settings)) == without_own_metrics(settings);
    });
  };
  if (plan_ && find() != plan_->cells.end()) return *find();
  std::optional<InputError> unread;
  std::optional<InputError> changed;
  for (const std::filesystem::path& folder : likely_folders()) {
    try {
      plan_ = load_stored_plan(provenance_.resolved_text, registry_, folder);
      if (find() != plan_->cells.end()) return *find();
      if (!changed) changed = mismatch(*plan_);
    } catch (const InputError& error) {
      if (unread) continue;
      unread.emplace(error.what(),
                     InputError::Detail{.advice = "give the folder of the spec's inputs with --spec-folder, and any "
                                                  "plug-in that the runs used with --plugin"});
    }
  }
  throw InputError(changed ? *changed : *unread);
}

Replay Replayer::prepare(std::size_t row) {
  check_replayable(row);
  if (const double number = column("cell").numbers[row]; !latest_ || latest_->first != number) {
    const Cell& cell = planned_cell(row);
    auto scenario = std::make_shared<const Scenario>(plan_->scenarios[cell.scenario]());
    latest_.emplace(number, Replay{std::move(scenario), cell.policy.factory, {cell.seed, 0}, ""});
  }
  Replay replay = latest_->second;
  replay.seed.replication = static_cast<std::uint32_t>(column("replication").numbers[row]);
  replay.fingerprint = column("fingerprint").texts.at(row);
  return replay;
}

analysis::Schedule Replayer::replay(std::size_t row) {
  Replay replay = prepare(row);
  const auto runs = std::ranges::upper_bound(cells_.all(), row, {}, &analysis::CellRuns::first_row) - 1;
  analysis::Schedule schedule{.run = static_cast<std::size_t>(column("run").numbers[row]),
                              .title = describe(cells_, *runs),
                              .replication = static_cast<int>(replay.seed.replication),
                              .origin = origin_of(replay.scenario->settings().workload)};
  AttemptRecorder attempts(schedule, replay.scenario->cluster());
  WaitRecorder waits(schedule);
  replay.make_policy = [&waits, make_policy = replay.make_policy](const View& view) {
    std::unique_ptr<Policy> policy = make_policy(view);
    waits.use(view, *policy);
    return policy;
  };
  RejectionRecorder rejections;
  replay.run({&attempts, &waits, &rejections});
  for (const auto& [job, cause] : rejections.causes()) schedule.jobs[job].rejection = cause;
  return schedule;
}

void Replay::run(std::vector<Observer*> observers) const {
  const InputError::Detail advice{.advice = same_program_advice};
  std::string made;
  try {
    const RunOptions options{.seed = seed, .observers = std::move(observers)};
    made = fmt::format("{:016x}", simulate(*scenario, make_policy, options).fingerprint);
  } catch (const RunError& error) {
    throw InputError(fmt::format("the replay failed: {}", error.what()), advice);
  }
  if (made != fingerprint) {
    throw InputError(fmt::format("the replay's fingerprint is {}, and the stored run's is {}", made, fingerprint),
                     advice);
  }
}

}  // namespace farm::experiments
