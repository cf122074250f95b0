#include "experiments/cli/arguments/sweep_arguments.hpp"

#include <fmt/format.h>

#include "analysis/statistics/readable.hpp"
#include "experiments/runner/store/run_store.hpp"
#include "experiments/spec/load/load_plan.hpp"
#include "experiments/text/shell.hpp"

namespace farm::experiments {

Plan plan_from(const Arguments& arguments, const policies::Registry& registry) {
  Plan plan =
      load_plan(arguments.texts("SPEC").front(), arguments.texts("set"), registry, arguments.text("spec-folder"));
  std::vector<std::string> words{"farm", "run", arguments.texts("SPEC").front()};
  for (const std::string option : {"spec-folder", "plugin", "set"}) {
    for (const std::string& value : arguments.texts(option)) words.insert(words.end(), {"--" + option, value});
  }
  plan.command = shell_command(words);
  return plan;
}

std::string extending_command(const std::string& plan_command, const std::filesystem::path& output) {
  return plan_command + " " + shell_command({"-o", output.string()});
}

void print_notes(const Plan& plan) {
  for (const std::string& note : plan.notes) fmt::print(stderr, "note: {}\n", note);
}

std::filesystem::path output_from(const Arguments& arguments, const Plan& plan, const Shard& shard) {
  return arguments.text("output").value_or("results/" + shard.file_name(plan.name));
}

void guard_results(const std::filesystem::path& output, const Arguments& arguments, const Replaceable& replaceable) {
  guard_output(output, arguments, replaceable);
  for (const auto& beside : {journal_path(output), partial_path(output)}) {
    guard_output(beside, arguments, {.plan = replaceable.plan});
  }
}

int report_failures(std::size_t failed, std::string_view advice) {
  if (failed == 0) return 0;
  fmt::print(stderr, "{} did not finish; the column \"error\" says why, and {}\n", analysis::counted(failed, "run"),
             advice);
  return 1;
}

}  // namespace farm::experiments
