#include "experiments/cli/arguments/output_guard.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <system_error>
#include <vector>

#include "engine/model/errors.hpp"
#include "experiments/files/file.hpp"
#include "experiments/spec/plan.hpp"
#include "experiments/traces/read.hpp"
#include "experiments/traces/table/byte_stream.hpp"

namespace farm::experiments {
namespace {

std::vector<std::filesystem::path> inputs_of(const Arguments& arguments, const Plan* plan) {
  std::vector<std::filesystem::path> inputs;
  for (const char* name : {"SPEC", "FILE", "LOG", "SHARD", "plugin", "cluster"}) {
    for (const std::string& file : arguments.texts(name)) {
      try {
        inputs.push_back(find_input(file, {}));
      } catch (const InputError&) {
        continue;  // It names no file; if it should, the command says so.
      }
    }
  }
  if (plan == nullptr) return inputs;
  for (const InputFile& input : plan->inputs) inputs.emplace_back(input.name);
  return inputs;
}

}  // namespace

void guard_output(const std::filesystem::path& output, const Arguments& arguments, const Replaceable& replaceable) {
  const auto refusal = [&](std::string_view fault, const char* advice) {
    return InputError(fmt::format("the output {} {}", output.string(), fault), {.advice = advice});
  };
  if (output.empty()) throw InputError("the name of the output is empty");
  std::error_code ignored;
  if (!std::filesystem::exists(output, ignored)) return;
  if (!std::filesystem::is_regular_file(output)) throw refusal("is not a file", "name a plain file");
  const auto is_output = [&](const std::filesystem::path& input) {
    const auto stored = traces::locate(input);
    return stored && std::filesystem::equivalent(stored->file, output, ignored);
  };
  if (std::ranges::any_of(inputs_of(arguments, replaceable.plan), is_output)) {
    throw refusal("is also an input", "name a new file");
  }
  if (std::filesystem::is_empty(output)) return;
  const std::string_view signature = replaceable.signature;
  if (!signature.empty() && File(output, O_RDONLY).read(0, signature.size()) != signature) {
    throw refusal("is a file of another sort, and may be an input", "name another file, or remove this one");
  }
  if (replaceable.needs_overwrite && !arguments.has("overwrite")) {
    throw refusal("exists", "name a new file, or add --overwrite");
  }
}

}  // namespace farm::experiments
