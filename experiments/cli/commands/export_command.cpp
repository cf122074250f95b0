#include <fmt/format.h>

#include "analysis/results/csv.hpp"
#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"

namespace farm::experiments {
namespace {

int export_table(const Arguments& arguments, const policies::Registry&) {
  const std::string table = arguments.choice("table", {"runs", "jobs"});
  const analysis::ResultsFile file(arguments.texts("FILE").front());
  if (file.names(table).empty()) {
    throw InputError(fmt::format("{} holds no {}", file.path().string(), table),
                     {.advice = "run the spec again with --set record.jobs=first, or all"});
  }
  analysis::write_csv(file, table, stdout);
  return 0;
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .summary = "Print a table of a results file as CSV",
          .operands = {{"FILE"}},
          .options = {{"table", "TABLE", "runs (the default), or jobs if the spec set record.jobs"}},
          .run = export_table,
          .details =
              "Numbers keep full precision, and what does not apply is empty.\n"
              "Text that a spreadsheet would take for a formula gets an apostrophe in front."};
}

}  // namespace farm::experiments
