#include <fmt/format.h>

#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/runner/slurm/status.hpp"

namespace farm::experiments {
namespace {

int show_status(const Arguments& arguments, const policies::Registry& registry) {
  const std::filesystem::path given = arguments.texts("SPEC").front();
  if (given.extension() == ".h5" || given.extension() == ".hdf5" ||
      std::filesystem::exists(given.string() + ".slurm")) {
    fmt::print("{}", slurm::describe_status(given, nullptr));
  } else {
    const Plan plan = plan_from(arguments, registry);
    fmt::print("{}", slurm::describe_status(output_from(arguments, plan), &plan));
  }
  return 0;
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .summary = "Show the progress of a sweep, with its shards and Slurm jobs",
          .operands = {{"SPEC"}},
          .options = {output_option, set_option},
          .run = show_status,
          .details =
              "The results file may stand for the spec, even before it exists:\n"
              "  farm status results/sweep.h5"};
}

}  // namespace farm::experiments
