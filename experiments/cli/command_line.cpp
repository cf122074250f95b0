#include "experiments/cli/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <span>
#include <sstream>

#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/text/suggest.hpp"
#include "experiments/version/version.hpp"
#include "policies/api/registry.hpp"

namespace farm::experiments {
namespace {

namespace options = boost::program_options;

options::options_description describe_options(const Command& command) {
  options::options_description description("Options", 100);
  for (const CommandOption& option : command.options) {
    const std::string name(option.name);
    const std::string meaning = fmt::format("{}{}", option.meaning, option.repeats ? " (may be repeated)" : "");
    if (option.value.empty()) {
      description.add_options()(name.c_str(), meaning.c_str());
    } else {
      description.add_options()(name.c_str(), options::value<std::string>()->value_name(std::string(option.value)),
                                meaning.c_str());
    }
  }
  return description;
}

void print_overview() {
  fmt::print("farm: Monte Carlo experiments on GPU-cluster scheduling\n\nUsage: farm COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Command& command : all_commands()) fmt::print("  {:13}{}\n", command.name, command.summary);
  fmt::print("\n`farm COMMAND --help` describes one command, and `farm --version` gives the version.\n");
  fmt::print("\n{}\n\n{}\n", traces_folder_help, exit_status_help);
}

void print_help(const Command& command) {
  std::ostringstream described;
  described << describe_options(command);
  fmt::print("Usage: {} [OPTIONS]\n\n{}.\n\n{}", command.usage(), command.summary, described.str());
  if (!command.details.empty()) fmt::print("\n{}\n", command.details);
}

/// The commands whose names have two words, of which this is the first.
std::vector<Command> commands_under(const std::string& word) {
  std::vector<Command> commands = all_commands();
  std::erase_if(commands, [&](const Command& command) { return !command.name.starts_with(word + " "); });
  return commands;
}

Command find_command(const std::string& name) {
  std::vector<std::string> names;
  for (Command& command : all_commands()) {
    if (command.name == name) {
      return std::move(command);
    }
    names.emplace_back(command.name);
  }
  throw InputError(fmt::format("unknown command \"{}\"", name), {.advice = suggest(name, names)});
}

[[noreturn]] void refuse_usage(const Command& command, const std::string& found) {
  throw InputError(found,
                   {.advice = fmt::format("usage: {} [OPTIONS]; see `farm {} --help`", command.usage(), command.name)});
}

std::vector<options::option> split_words(const Command& command, const std::vector<std::string>& words) {
  // An abbreviation that works today would break scripts once a second option shares its start.
  const int style = options::command_line_style::default_style & ~options::command_line_style::allow_guessing;
  const options::options_description description = describe_options(command);
  try {
    return options::command_line_parser(words).options(description).style(style).run().options;
  } catch (const options::unknown_option& error) {
    std::vector<std::string> names;
    names.reserve(command.options.size());
    for (const CommandOption& option : command.options) names.push_back("--" + option.long_name());
    const std::string name = error.get_option_name().substr(0, error.get_option_name().find('='));
    throw InputError(fmt::format("unknown option \"{}\" for farm {}", name, command.name),
                     {.advice = suggest(name, names)});
  } catch (const options::error& error) {
    refuse_usage(command, error.what());
  }
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  Arguments::Values values;
  std::span<const Operand> operands = command.operands;
  for (const options::option& given : split_words(command, words)) {
    const std::string value = given.value.empty() ? "" : given.value.front();
    if (given.position_key < 0) {
      values[given.string_key].push_back(value);
      continue;
    }
    if (operands.empty()) refuse_usage(command, fmt::format("unexpected argument \"{}\"", value));
    values[std::string(operands.front().name)].push_back(value);
    if (!operands.front().repeats) operands = operands.subspan(1);
  }
  return Arguments(std::move(values));
}

void check_counts(const Command& command, const Arguments& arguments) {
  for (const Operand& operand : command.operands) {
    if (operand.required && !arguments.has(operand.name)) {
      refuse_usage(command, fmt::format("{} is missing", operand.name));
    }
  }
  for (const CommandOption& option : command.options) {
    if (!option.repeats && arguments.texts(option.long_name()).size() > 1) {
      refuse_usage(command, fmt::format("--{} is given more than once", option.long_name()));
    }
  }
}

}  // namespace

int run_command_line(std::vector<std::string> words, const PythonLoader& load_python) {
  if (words.empty()) words.emplace_back("--help");
  if (words.front() == "--version") {
    fmt::print("farm {} (commit {})\n", farm_version(), farm_commit());
    return 0;
  }
  if (words.front() == "--help" || words.front() == "-h" || words.front() == "help") {
    if (words.size() == 1) {
      print_overview();
      return 0;
    }
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (const std::vector<Command> group = commands_under(words.front()); !group.empty()) {
    if (words.size() == 1 || words[1] == "--help" || words[1] == "-h") {
      fmt::print("Usage: farm {} COMMAND [OPTIONS]\n\nCommands:\n", words.front());
      for (const Command& command : group) fmt::print("  {:13}{}\n", command.name, command.summary);
      return 0;
    }
    words[1] = words[0] + " " + words[1];
    words.erase(words.begin());
  }
  const Command command = find_command(words.front());
  const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
  if (arguments.has("help")) {
    print_help(command);
    return 0;
  }
  check_counts(command, arguments);
  policies::Registry registry;
  load_plugins(arguments.texts("plugin"), load_python, registry);
  return command.run(arguments, registry);
}

}  // namespace farm::experiments
