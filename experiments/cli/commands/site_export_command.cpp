#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/text/shell.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/site/export_script.hpp"

namespace farm::experiments {
namespace {

/// A date in sacct's spelling. One such as now-7days is left to sacct, since a script may be run much later.
std::string sacct_date(const Arguments& arguments, std::string_view option, const std::string& usual) {
  std::string text = arguments.text(option).value_or(usual);
  if (text == "now" || text.starts_with("now-")) return text;
  const auto date = parse_date(text);
  if (!date) {
    throw InputError(fmt::format("--{} is {}, which is not a date", option, in_quotes(text)),
                     {.advice = "write it like 2025-01-31, 2025-01-31T09:00 or now-7days"});
  }
  text = date_text(date->since_epoch);
  std::ranges::replace(text, ' ', 'T');
  return text;
}

int export_site(const Arguments& arguments, const policies::Registry& /*registry*/) {
  const traces::SiteExport settings{.folder = arguments.text("DIR").value_or("site"),
                                    .from = sacct_date(arguments, "from", "now-30days"),
                                    .until = sacct_date(arguments, "until", "now"),
                                    .anonymises = arguments.has("anonymise"),
                                    .overwrites = arguments.has("overwrite")};
  if (settings.folder.empty() || (!arguments.has("DIR") && !arguments.has("script"))) {
    throw InputError("DIR is missing", {.advice = "name the folder to write, as in: farm site export my-cluster"});
  }
  if (is_digit(settings.until.front()) && (!arguments.has("from") || is_digit(settings.from.front())) &&
      settings.from >= settings.until) {
    throw InputError("--until needs an earlier --from");
  }
  const std::string script = traces::export_script(settings);
  if (arguments.has("script")) {
    fmt::print("{}", script);
    return 0;
  }
  // NOLINTNEXTLINE(bugprone-command-processor): the script is a shell script by design.
  const int status = std::system(script.c_str());
  return WIFEXITED(status) ? std::min(WEXITSTATUS(status), 2) : 1;
}

}  // namespace

Command site_export_command() {
  return {.name = "site export",
          .summary = "Save a Slurm cluster's job log and settings to a folder, for what-if studies",
          .operands = {{.name = "DIR", .required = false}},
          .options = {{"from", "DATE",
                       "the start of the log in UTC, such as 2025-01-31 or now-7days (default: now-30days)"},
                      {"until", "DATE", "the end of the log (default: now)"},
                      {"anonymise", "",
                       "rename users, accounts, groups and reservations; nodes, partitions and QOS keep their names"},
                      {"script", "", "print the export as a shell script, for a login node without farm"},
                      {"overwrite", "", "replace an earlier export in DIR"}},
          .run = export_site,
          .details =
              "It only reads from Slurm, and keeps no job names, paths or commands.\n\n"
              "Examples:\n"
              "  farm site export my-cluster --from 2025-01-01 --until 2025-04-01\n"
              "  farm site export my-cluster --anonymise --script > export.sh"};
}

}  // namespace farm::experiments
