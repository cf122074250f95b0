#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/report/explanation.hpp"
#include "analysis/report/perfetto.hpp"
#include "analysis/text/text_table.hpp"
#include "experiments/cli/arguments/format_option.hpp"
#include "experiments/cli/arguments/output_guard.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/files/new_file.hpp"
#include "experiments/replay/replayer.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

int job_with_id(const analysis::Schedule& schedule, const std::string& id) {
  const auto& jobs = schedule.jobs;
  const auto found = std::ranges::find(jobs, id, &analysis::Schedule::JobFacts::id);
  if (found == jobs.end()) {
    throw InputError(
        fmt::format("run {} has no job {}", schedule.run, in_quotes(id)),
        {.advice = jobs.empty() ? "it has no jobs"
                                : fmt::format("its first job is {} and its last is {}. A job that never ran in the "
                                              "log, or that the spec leaves out, is not simulated",
                                              in_quotes(jobs.front().id), in_quotes(jobs.back().id))});
  }
  if (std::ranges::count(jobs, id + "#2", &analysis::Schedule::JobFacts::id) > 0) {
    fmt::print(stderr, "note: this is the first job with this id; the next is {}\n", in_quotes(id + "#2"));
  }
  return static_cast<int>(found - jobs.begin());
}

int explain_waits(const Arguments& arguments, const policies::Registry& registry) {
  const analysis::Format format = format_from(arguments);
  const analysis::ResultsFile file(*arguments.text("FILE"));
  const analysis::RunTable table = file.table("runs");
  const analysis::Cells cells(table);
  if (!arguments.has("run") && table.rows != 1) {
    throw InputError(fmt::format("the file has {} runs", table.rows),
                     {.place = file.path().string(), .advice = "choose one with --run N; farm export lists them"});
  }
  Replayer replayer(file, cells, registry, arguments.text("spec-folder"));
  const std::size_t row = arguments.has("run") ? replayer.row_of(*arguments.text("run")) : 0;
  const std::optional<std::string> trace = arguments.text("perfetto");
  if (trace) guard_output(*trace, arguments, {.signature = "{\"traceEvents\""});

  const analysis::Schedule schedule = replayer.replay(row);
  std::optional<int> job;
  if (const auto id = arguments.text("job")) job = job_with_id(schedule, *id);
  fmt::print("{}", job ? explain_job(schedule, *job, format) : explain_run(schedule, format));
  // A job's story in words already says why it was rejected.
  if (const std::string text = explain_rejections(schedule, job); !text.empty() && (!job || is_for_programs(format))) {
    fmt::print(is_for_programs(format) ? stderr : stdout, "\n{}", text);
  }
  if (trace) {
    NewFile output(*trace);
    write_perfetto(schedule, [&](std::string_view text) { output.append(text); });
    output.commit();
    fmt::print(stderr, "wrote {}, which the Perfetto trace viewer opens\n", *trace);
  }
  return 0;
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .summary = "Replay one run and say why its jobs waited",
          .operands = {{"FILE"}},
          .options = {{"run", "N", "the run to replay, by its number in the run column of farm export"},
                      {"job", "ID", "show what happened to this one job"},
                      {"perfetto", "TRACE.json", "also write the run for the Perfetto trace viewer"},
                      format_option,
                      replay_folder_option},
          .run = explain_waits,
          .details =
              "Examples:\n"
              "  farm explain results/sweep.h5 --run 1440\n"
              "  farm explain results/sweep.h5 --run 1440 --job 9000"};
}

}  // namespace farm::experiments
