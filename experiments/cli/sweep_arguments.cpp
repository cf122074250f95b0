#include "experiments/cli/sweep_arguments.hpp"

#include <fmt/format.h>

#include "analysis/statistics/readable.hpp"
#include "engine/model/errors.hpp"
#include "experiments/text/shell.hpp"
#include "experiments/traces/byte_stream.hpp"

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
  const std::string output = arguments.text("output").value_or("results/" + shard.file_name(plan.name));
  std::vector<std::string> inputs = arguments.texts("SPEC");
  for (const InputFile& input : plan.inputs) inputs.push_back(input.name);
  for (const std::string& input : inputs) {
    const auto stored = traces::locate(input);
    if (std::error_code ignored; !stored || !std::filesystem::equivalent(stored->file, output, ignored)) continue;
    throw InputError(fmt::format("the output {} is also an input", output), {.advice = "name a new file with -o"});
  }
  return output;
}

int report_failures(std::size_t failed, std::string_view advice) {
  if (failed == 0) return 0;
  fmt::print(stderr, "{} did not finish; the column \"error\" says why, and {}\n", analysis::counted(failed, "run"),
             advice);
  return 1;
}

}  // namespace farm::experiments
