#include "experiments/cli/arguments/command.hpp"

namespace farm::experiments {

// Each is defined in the file of its name.
Command capacity_command();
Command compare_command();
Command describe_command();
Command explain_command();
Command export_command();
Command fetch_command();
Command forecast_command();
Command init_command();
Command instances_command();
Command list_command();
Command merge_command();
Command owners_command();
Command report_command();
Command run_command();
Command site_check_command();
Command site_export_command();
Command status_command();
Command submit_command();
Command trace_command();
Command tune_command();

std::vector<Command> all_commands() {
  // clang-format off
  std::vector<Command> commands{
      init_command(),
      run_command(),
      compare_command(),
      report_command(),
      explain_command(),
      capacity_command(),
      tune_command(),
      list_command(),
      export_command(),
      trace_command(),
      site_export_command(),
      site_check_command(),
      forecast_command(),
      owners_command(),
      fetch_command(),
      submit_command(),
      status_command(),
      merge_command(),
      instances_command(),
      describe_command(),
  };
  // clang-format on
  for (Command& command : commands) {
    command.options.push_back({"plugin", "FILE", "load your own policies from a .py or .so file", true});
    command.options.push_back({"help,h", "", "show this help"});
  }
  return commands;
}

}  // namespace farm::experiments
