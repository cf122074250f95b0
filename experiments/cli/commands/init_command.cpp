#include <fmt/format.h>

#include <filesystem>

#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/files/file.hpp"
#include "experiments/spec/load/schema.hpp"
#include "experiments/text/shell.hpp"

namespace farm::experiments {
namespace {

constexpr std::string_view first_spec = R"(# yaml-language-server: $schema=farm.schema.json
# `farm list keys` explains every key. The results are named after this file.

seed: 1
replications: 30                # Runs of each combination, each on other jobs.

cluster:
  nodes:                        # Or  file: nodes.csv. A resource that is left out is unlimited.
    - {count: 32, gpus: 8, model: A100, gpu_memory: 80GiB, cpus: 96, memory: 1TiB}

workload:
  jobs: 50000
  mix:                          # Shares of jobs, from `farm list presets`.
    training: 0.7
    inference: 0.3
  # To replay a log instead, replace `jobs` and `mix` with
  # trace: jobs.csv             # `farm trace jobs.csv` shows how farm reads it.

sweep:                          # Any key, dotted. Every combination is run.
  workload.load: [0.5, 0.7]     # GPU time asked for, over the cluster's.
  policy: [easy, sjf+skip, gpu-aware]   # From `farm list policies`. The first is the baseline.
)";

int write_first_spec(const Arguments& arguments, const policies::Registry& registry) {
  const std::filesystem::path spec = arguments.text("SPEC").value_or("sweep.yaml");
  if (std::filesystem::exists(std::filesystem::symlink_status(spec))) {
    throw InputError(fmt::format("{} is already there", spec.string()),
                     {.advice = "name another file; `farm describe schema` prints the schema alone"});
  }
  const std::filesystem::path schema = spec.parent_path() / "farm.schema.json";
  write_file(schema, spec_schema(registry));
  write_file(spec, first_spec);
  fmt::print(stderr, "wrote {}, and {} for editors. Next:\n  {}\n", spec.string(), schema.string(),
             shell_command({"farm", "run", spec.string()}));
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write a commented spec to start from, with a schema for your editor",
          .operands = {{.name = "SPEC", .required = false}},
          .run = write_first_spec,
          .details = "SPEC is sweep.yaml by default. An existing spec is never replaced."};
}

}  // namespace farm::experiments
