#include "experiments/runner/slurm/job_scripts.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "experiments/files/file.hpp"
#include "experiments/host/host.hpp"
#include "experiments/runner/slurm/client.hpp"
#include "experiments/runner/sweep/shard_set.hpp"
#include "experiments/text/shell.hpp"

namespace farm::experiments::slurm {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view task_template = R"(#!/bin/bash
{comment}
{environment}
shard={stem}.shard-$SLURM_ARRAY_TASK_ID-of-{shards}.h5
saved() {{ wc -c 2>/dev/null <"$shard.journal"; }}
saved_before=$(saved)

# USR1 comes shortly before the time limit.
trap 'out_of_time=1; kill -TERM $farm' USR1
trap 'kill -TERM $farm' TERM
{run} --shard "$SLURM_ARRAY_TASK_ID/{shards}" -o "$shard" &
farm=$!
while kill -0 $farm 2>/dev/null; do wait $farm; done
wait $farm
status=$?

if [[ $out_of_time && $status == 143 ]]; then
  if (($(saved) + 0 > saved_before + 0)); then
    scontrol requeue "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID"
  else
    echo "no run ended within the time limit; submit again with a longer --time" >&2
  fi
fi
exit $status
)";

constexpr std::string_view merge_template = R"(#!/bin/bash
{comment}
shards=({stem}.shard-*-of-{shards}.h5)
{merge} "${{shards[@]}}" && rm -- "${{shards[@]}}"
)";

std::string as_comment(const std::vector<std::string>& command) {
  std::string comment = "# ";
  for (const char letter : shell_command(command)) letter == '\n' ? comment += "\n# " : comment += letter;
  return comment;
}

std::string this_program() {
  return host().program.empty() ? fs::read_symlink("/proc/self/exe").string() : host().program;
}

/// Slurm expands % in the path of a log.
std::string log_option(const fs::path& folder, std::string_view name) {
  std::string option = "--output=";
  for (const char letter : folder.string()) option.append(letter == '%' ? 2 : 1, letter);
  return fmt::format("{}/{}", option, name);
}

/// The user's options come last, and so win.
std::vector<std::string> sbatch_command(const Jobs& jobs, const std::vector<std::string>& options, std::int64_t memory,
                                        const fs::path& script) {
  std::vector<std::string> command{"sbatch",     "--parsable", "--nodes=1",
                                   "--ntasks=1", "--requeue",  "--open-mode=append"};
  command.insert(command.end(), options.begin(), options.end());
  if (memory > 0) command.push_back(fmt::format("--mem={}M", memory));
  command.insert(command.end(), jobs.request.sbatch_options.begin(), jobs.request.sbatch_options.end());
  command.push_back(script);
  return command;
}

}  // namespace

std::vector<std::string> Jobs::array_command() const {
  const std::string throttle = request.at_once ? fmt::format("%{}", *request.at_once) : "";
  return sbatch_command(
      *this,
      {"--job-name=" + name, "--array=" + as_ranges(tasks) + throttle, fmt::format("--cpus-per-task={}", request.cpus),
       "--signal=B:USR1@20", log_option(folder.path(), "task-%a.log")},
      task_memory, folder.task_script());
}

std::vector<std::string> Jobs::merge_command(const std::string& array_job) const {
  std::vector<std::string> command =
      sbatch_command(*this, {"--job-name=" + name + "-merge", log_option(folder.path(), "merge.log")}, merge_memory,
                     folder.merge_script());
  // After any end, so that a failed task leaves no job waiting for ever, and the log names what is missing.
  if (!array_job.empty()) command.insert(command.end() - 1, "--dependency=afterany:" + job_id(array_job));
  return command;
}

std::string Jobs::task_script() const {
  // The stored runs were checked on submission, so the tasks need not refuse to drop any.
  std::vector<std::string> run{this_program(),  "run",     folder.spec(),   "--overwrite",
                               "--expect-plan", plan_hash, "--spec-folder", fs::absolute(folder_of(request.spec))};
  for (const std::string& setting : request.overrides) run.push_back("--set=" + setting);
  for (std::size_t place = 0; place < request.plugins.size(); ++place) {
    run.push_back("--plugin=" + folder.plugin(place, request.plugins[place]).string());
  }
  const char* traces = std::getenv("FARM_TRACES");
  const bool has_traces = traces != nullptr && *traces != '\0';
  return fmt::format(
      task_template, fmt::arg("comment", as_comment(array_command())),
      fmt::arg("environment", has_traces ? "export FARM_TRACES=" + shell_word(fs::absolute(traces).string()) : ""),
      fmt::arg("stem", shell_word(folder.shard_stem().string())), fmt::arg("shards", shards),
      fmt::arg("run", shell_command(run)));
}

std::string Jobs::merge_script() const {
  std::vector<std::string> merge{this_program(), "merge", "-o", fs::absolute(request.output)};
  if (request.overwrite) merge.emplace_back("--overwrite");
  return fmt::format(merge_template, fmt::arg("comment", as_comment(merge_command(tasks.empty() ? "" : "ARRAY_JOB"))),
                     fmt::arg("stem", shell_word(folder.shard_stem().string())), fmt::arg("shards", shards),
                     fmt::arg("merge", shell_command(merge)));
}

}  // namespace farm::experiments::slurm
