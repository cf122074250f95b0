#include <fmt/format.h>

#include "analysis/statistics/readable.hpp"
#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/runner/store/interruption.hpp"
#include "experiments/runner/sweep/merge.hpp"

namespace farm::experiments {
namespace {

int merge(const Arguments& arguments, const policies::Registry&) {
  const std::optional<std::string> output = arguments.text("output");
  if (!output) throw InputError("merge needs an output", {.advice = "name the merged file with -o FILE"});
  const std::vector<std::string> shards = arguments.texts("SHARD");
  guard_results(*output, arguments, {.signature = results_signature});
  const InterruptionGuard guard;
  try {
    const MergeOutcome outcome = merge_shards({shards.begin(), shards.end()}, *output, arguments.has("overwrite"));
    fmt::print(stderr, "wrote {}: {} from {}\n", *output, analysis::counted(outcome.runs, "run"),
               analysis::counted(shards.size(), "shard"));
    return report_failures(outcome.failed, "running their shards again retries them");
  } catch (const Interrupted& interrupted) {
    fmt::print(stderr, "interrupted: {} and the shards are as they were\n", *output);
    return interrupted.exit_status();
  }
}

}  // namespace

Command merge_command() {
  return {.name = "merge",
          .summary = "Join the shards of a sweep into one results file",
          .operands = {{.name = "SHARD", .repeats = true}},
          .options = {{"output,o", "FILE", "the merged file"}, overwrite_option},
          .run = merge,
          .details =
              "The shards may come in any order, and are left as they are:\n"
              "  farm merge -o results/sweep.h5 results/sweep.shard-*.h5"};
}

}  // namespace farm::experiments
