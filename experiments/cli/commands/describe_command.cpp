#include <fmt/format.h>

#include <string>

#include "experiments/cli/arguments/command.hpp"
#include "experiments/spec/load/schema.hpp"
#include "experiments/version/version.hpp"

namespace farm::experiments {
namespace {

std::string as_roff(std::string_view text) {
  std::string roff = "\\&";
  for (const char letter : text) {
    roff += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : letter == '\n' ? "\n\\&" : std::string(1, letter);
  }
  return roff;
}

void print_man_page() {
  fmt::print(".TH FARM 1 \"\" \"farm {}\"\n", farm_version());
  fmt::print(".SH NAME\nfarm \\- Monte Carlo experiments on GPU-cluster scheduling\n");
  fmt::print(".SH SYNOPSIS\n.B farm\n.I COMMAND\n[\\fIOPTIONS\\fR]\n.SH COMMANDS\n");
  for (const Command& command : all_commands()) {
    fmt::print(".SS {}\n{}.\n", as_roff(command.usage()), as_roff(command.summary));
    for (const CommandOption& option : command.options) {
      fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", as_roff("--" + option.long_name()), as_roff(option.value),
                 as_roff(option.meaning));
    }
    if (!command.details.empty()) fmt::print(".PP\n.nf\n{}\n.fi\n", as_roff(command.details));
  }
  fmt::print(
      ".SH ENVIRONMENT\n.TP\n.B FARM_TRACES\n{}\n.SH EXIT STATUS\n{}\n"
      ".SH FILES\nUnder the installation's prefix, share/doc/farm has the manual and share/farm/configs ready "
      "specs.\n",
      traces_folder_help, exit_status_help);
}

void print_bash_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : all_commands()) {
    names += fmt::format("'{}' ", command.name);
    cases += fmt::format("      '{} '*) words='", command.name);
    for (const CommandOption& option : command.options) cases += fmt::format("--{} ", option.long_name());
    cases += "' ;;\n";
  }
  fmt::print(R"(_farm() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} typed= words= name
  ((COMP_CWORD == 1)) || typed="${{COMP_WORDS[*]:1:COMP_CWORD-1}} "
  # A command's name may have several words.
  for name in {}--help --version; do
    [[ $name == "$typed"* ]] && name=${{name#"$typed"}} && words+="${{name%% *}} "
  done
  if [[ $current == -* ]]; then
    case $typed in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | uniq)
}}
complete -o default -F _farm farm
)",
             names, cases);
}

int print_description(const Arguments& arguments, const policies::Registry& registry) {
  const std::string what = arguments.choice("WHAT", {"schema", "man", "bash"});
  if (what == "schema") fmt::print("{}", spec_schema(registry));
  if (what == "man") print_man_page();
  if (what == "bash") print_bash_completion();
  return 0;
}

}  // namespace

Command describe_command() {
  return {.name = "describe",
          .summary = "Print the JSON Schema of specs, the man page, or completion for bash",
          .operands = {{"WHAT"}},
          .run = print_description,
          .details = "WHAT is schema, man or bash. For completion without installing: source <(farm describe bash)"};
}

}  // namespace farm::experiments
