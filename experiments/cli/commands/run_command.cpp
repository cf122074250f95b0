#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <system_error>

#include "analysis/report/study_results.hpp"
#include "analysis/statistics/readable.hpp"
#include "analysis/text/conclusions.hpp"
#include "analysis/text/summary.hpp"
#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/replay/stored_study.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/runner/store/interruption.hpp"
#include "experiments/runner/sweep/dry_run.hpp"
#include "experiments/runner/sweep/precision.hpp"
#include "experiments/runner/sweep/saturation.hpp"
#include "experiments/runner/sweep/sweep.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/shell.hpp"

namespace farm::experiments {
namespace {

Sweep::Outcome make_runs(Sweep& sweep, const std::vector<RunId>& runs) {
  const auto start = std::chrono::steady_clock::now();
  const std::size_t stored = runs.size() - sweep.missing(runs).size();
  const Plan& plan = sweep.planned().plan();
  fmt::print(stderr, "{}: {}{} on {}{}\n", plan.name, plan.cells.front().precision ? "at most " : "",
             analysis::counted(runs.size(), "run"), analysis::counted(sweep.options().threads, "thread"),
             stored == 0 ? "" : ", with " + analysis::counted(stored, "run") + " stored");
  sweep.run(first_batch_of(plan, runs));
  run_to_precision(sweep, runs, measure_capacities(sweep, runs));
  const Sweep::Outcome outcome = sweep.finish();
  fmt::print(stderr, "wrote {}: {} ({} new) in {}\n", sweep.options().output.string(),
             analysis::counted(outcome.runs, "run"), fmt::group_digits(outcome.made),
             rough_duration(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()));
  return outcome;
}

Sweep::Outcome run_sweep(const Plan& plan, const SweepOptions& options) {
  Sweep sweep(plan, options);
  const std::vector<RunId> runs = sweep.planned().of(options.shard);
  const auto saved = [&] {
    return fmt::format("{} of {} saved; the same command resumes",
                       fmt::group_digits(runs.size() - sweep.missing(runs).size()),
                       analysis::counted(runs.size(), "run"));
  };
  try {
    return make_runs(sweep, runs);
  } catch (const Interrupted&) {
    fmt::print(stderr, "interrupted: {}\n", saved());
    throw;
  } catch (const std::system_error& fault) {
    throw std::runtime_error(fmt::format("{}\n  {}", fault.what(), saved()));
  }
}

/// Only a replay shows whether a quota, a QOS or the power budget rejected a job.
void point_to_rejections(const analysis::RunTable& table, const std::filesystem::path& output) {
  const analysis::Column* rejected = table.find("jobs_rejected");
  const analysis::Column* mode = table.find("mode");
  for (std::size_t row = 0; rejected != nullptr && row < table.rows; ++row) {
    if (!(rejected->numbers[row] > 0) || (mode != nullptr && mode->texts[row] == "fill")) continue;
    const std::string run = fmt::format("{:.0f}", table.find("run")->numbers[row]);
    fmt::print(stderr, "note: to see why jobs were rejected: {}\n",
               shell_command({"farm", "explain", output.string(), "--run", run}));
    return;
  }
}

void print_summary(const Arguments& arguments, const Plan& plan, const std::filesystem::path& results,
                   const policies::Registry& registry) {
  const std::filesystem::path spec = *arguments.text("SPEC");
  StoredStudy study(results, registry, arguments.text("spec-folder").value_or(spec.parent_path().string()));
  point_to_rejections(study.cells().table(), results);
  analysis::Question question{.along = key_worth_comparing(study.cells()),
                              .run_command = extending_command(plan.command, results)};
  study.prepare_for(question);
  fmt::print("{}", summary(study.cells(), question, analysis::conclusion_in_brief));
}

int run_spec(const Arguments& arguments, const policies::Registry& registry) {
  const std::optional<std::int64_t> threads = arguments.integer("threads", 1, most_threads);
  const std::optional<std::string> shard = arguments.text("shard");
  SweepOptions options{.threads = threads ? static_cast<int>(*threads) : available_threads(),
                       .shard = shard ? Shard::parse(*shard) : Shard{},
                       .overwrite = arguments.has("overwrite")};
  const Plan plan = plan_from(arguments, registry);
  options.output = output_from(arguments, plan, options.shard);
  guard_results(options.output, arguments, {.plan = &plan});
  if (const auto expected = arguments.text("expect-plan"); expected && *expected != PlannedRuns(plan).hash()) {
    throw InputError("an input file or farm itself has changed since this job was submitted",
                     {.advice = "submit again"});
  }
  print_notes(plan);
  if (arguments.has("dry-run")) {
    print_dry_run(plan, options);
    return 0;
  }
  Sweep::Outcome outcome;
  try {
    const InterruptionGuard guard;
    outcome = run_sweep(plan, options);
  } catch (const Interrupted& interrupted) {
    return interrupted.exit_status();
  }
  if (!shard) print_summary(arguments, plan, options.output, registry);
  std::fflush(stdout);
  return report_failures(outcome.failed, "the same command retries them");
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run a spec's simulations, save the results, and print a summary",
          .operands = {{"SPEC"}},
          .options = {output_option,
                      {"threads", "N", "how many runs to make at once (default: the CPUs available)"},
                      set_option,
                      {"dry-run", "", "print the plan, and estimates of time and disk; write nothing"},
                      overwrite_option,
                      {"shard", "I/N", "run only part I of N, counting from 0; farm merge joins the parts"},
                      {"spec-folder", "DIR", "look up the spec's relative paths here, not beside it"},
                      {"expect-plan", "HASH",
                       "stop if the spec or its inputs no longer have this plan_hash (used by farm submit)"}},
          .run = run_spec,
          .details =
              "Runs that are already in the results file are not made again. Each run is saved as it ends, so after\n"
              "any interruption the same command resumes.\n"
              "\n"
              "Examples:\n"
              "  farm run sweep.yaml --dry-run\n"
              "  farm run sweep.yaml --set workload.load=0.8 --set 'policy=[easy, gpu-aware]'"};
}

}  // namespace farm::experiments
