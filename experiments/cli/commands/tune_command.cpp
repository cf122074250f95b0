#include <fmt/format.h>

#include <cstdio>
#include <filesystem>

#include "analysis/statistics/comparison.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/replay/stored_study.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/runner/store/interruption.hpp"
#include "experiments/tune/tuning_text.hpp"

namespace farm::experiments {
namespace {

int tune_spec(const Arguments& arguments, const policies::Registry& registry) {
  const bool is_json = arguments.choice("format", {"table", "json"}) == "json";
  const auto threads = static_cast<int>(arguments.integer("threads", 1, most_threads).value_or(available_threads()));
  const std::filesystem::path spec = arguments.texts("SPEC").front();
  const Plan plan = plan_from(arguments, registry);
  const Tuning tuning(plan, spec, arguments.texts("set"), registry);
  const SweepOptions options{.output = arguments.text("output").value_or("results/" + plan.name + "-tuned.h5"),
                             .threads = threads,
                             .overwrite = arguments.has("overwrite")};
  guard_results(options.output, arguments, {.plan = &plan});
  guard_results(search_store_path(options.output), arguments, {.plan = &plan});
  print_notes(plan);
  TuningResult result;
  try {
    const InterruptionGuard guard;
    result = tune(tuning, options);
  } catch (const Interrupted& interrupted) {
    fmt::print(stderr, "interrupted: every finished run is saved; the same command resumes\n");
    return interrupted.exit_status();
  }
  fmt::print(stderr, "wrote {}\n", options.output.string());

  StoredStudy study(options.output, registry, spec.parent_path());
  analysis::Question question{.metrics = {tuning.goal().metric.name}, .along = "variant"};
  study.prepare_for(question);
  const analysis::Comparison comparison = compare(study.cells(), question).front();
  fmt::print("{}", is_json ? tuning_json(tuning, result, comparison) : tuning_text(tuning, result, comparison));
  std::fflush(stdout);
  return report_failures(result.failed, "the verdict leaves them out");
}

}  // namespace

Command tune_command() {
  return {
      .name = "tune",
      .summary = "Search for the best values of some keys, and check them on fresh runs",
      .operands = {{"SPEC"}},
      .options = {{"output,o", "FILE", "the results file of the final comparison (default: results/<name>-tuned.h5)"},
                  {"threads", "N", "how many runs to make at once (default: the CPUs available)"},
                  set_option,
                  overwrite_option,
                  {"format", "FORMAT", "table (the default) or json"}},
      .run = tune_spec,
      .details =
          "The spec says what to tune:\n"
          "  tune:\n"
          "    metric: wait_mean\n"
          "    keys:\n"
          "      policy.slurm.PriorityWeightAge: {from: 0, to: 100000}\n"
          "      policy.placement: [best-fit, least-waste]\n"
          "    limits: {wait_max: 1.2x, per_user: {wait_mean: 2x}}\n"
          "Each run is saved as it ends. After any interruption, the same command resumes."};
}

}  // namespace farm::experiments
