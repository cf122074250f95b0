#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/runner/slurm/submit.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

/// "--qos high" becomes two words, as a shell would have made it.
void add_sbatch_option(std::string_view option, std::vector<std::string>& words) {
  option = trimmed(option);
  const std::string_view name = option.substr(0, option.find_first_of("= "));
  if (!name.starts_with('-')) {
    throw InputError(fmt::format("--sbatch is \"{}\", which is no option of sbatch", option),
                     {.advice = "give it with its dashes, such as --sbatch=--qos=high"});
  }
  if (name == "--array" || name.starts_with("-a") || name == "--wrap") {
    throw InputError(fmt::format("--sbatch cannot set {}", name),
                     {.advice = "size the array with --shards and --at-once"});
  }
  if (name.size() == option.size() || option[name.size()] == '=') {
    words.emplace_back(option);
  } else {
    words.emplace_back(name);
    words.emplace_back(trimmed(option.substr(name.size())));
  }
}

/// sbatch refuses --mem beside its other ways to ask for memory.
bool memory_is_chosen(const std::vector<std::string>& sbatch_options) {
  constexpr std::array variables{"SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"};
  return std::ranges::any_of(variables, [](const char* name) { return std::getenv(name) != nullptr; }) ||
         std::ranges::any_of(sbatch_options, [](const std::string& word) {
           return word == "--mem" || word.starts_with("--mem=") || word.starts_with("--mem-per-");
         });
}

int submit_spec(const Arguments& arguments, const policies::Registry& registry) {
  slurm::SubmitRequest request{.spec = arguments.texts("SPEC").front(),
                               .overrides = arguments.texts("set"),
                               .plugins = arguments.texts("plugin"),
                               .overwrite = arguments.has("overwrite"),
                               .shards = arguments.integer("shards", 1, most_shards),
                               .at_once = arguments.integer("at-once", 1, most_shards),
                               .cpus = static_cast<int>(arguments.integer("cpus", 1, most_threads).value_or(1))};
  for (const char* name : {"partition", "account", "time"}) {
    if (const auto value = arguments.text(name)) request.sbatch_options.push_back(fmt::format("--{}={}", name, *value));
  }
  const std::optional<std::string> memory = arguments.text("mem");
  if (memory && *memory != "site") request.sbatch_options.push_back("--mem=" + *memory);
  for (const std::string& option : arguments.texts("sbatch")) add_sbatch_option(option, request.sbatch_options);
  request.estimate_memory = !memory && !memory_is_chosen(request.sbatch_options);
  const Plan plan = plan_from(arguments, registry);
  request.output = output_from(arguments, plan);
  guard_results(request.output, arguments, {.plan = &plan, .signature = results_signature});  // As the merge job will.
  print_notes(plan);
  fmt::print("{}", arguments.has("dry-run") ? slurm::preview_submission(plan, request) : slurm::submit(plan, request));
  return 0;
}

}  // namespace

Command submit_command() {
  return {
      .name = "submit",
      .summary = "Run a spec as a Slurm job array, and merge the results",
      .operands = {{"SPEC"}},
      .options = {output_option,
                  set_option,
                  {"shards", "N", "tasks in the array (default: as last time, or up to 32)"},
                  {"at-once", "N", "the most tasks that run at a time (default: no limit)"},
                  {"cpus", "N", "CPUs for each task (default: 1)"},
                  {"mem", "SIZE", "memory for each job, such as 4G, or site for Slurm's default (default: estimated)"},
                  {"partition,p", "NAME", "Slurm's partition"},
                  {"account,A", "NAME", "Slurm's account"},
                  {"time,t", "TIME", "Slurm's time limit; a task that reaches it is requeued"},
                  {"sbatch", "OPTION", "any option of sbatch, such as --sbatch=--qos=high", true},
                  overwrite_option,
                  {"dry-run", "", "print the scripts; submit and write nothing"}},
      .run = submit_spec,
      .details =
          "Only runs that are not yet stored are made. Scripts, shards and logs go to the folder <output>.slurm,\n"
          "and farm status shows the progress."};
}

}  // namespace farm::experiments
