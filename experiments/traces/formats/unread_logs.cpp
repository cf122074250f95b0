#include "experiments/traces/formats/unread_logs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "engine/model/errors.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::string_view sacct_command =
    "run sacct --parsable2 --format JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,Elapsed,"
    "Timelimit,ReqTRES,AllocTRES";

bool mentions(std::string_view text, std::initializer_list<std::string_view> marks) {
  return std::ranges::any_of(marks, [&](std::string_view mark) { return text.find(mark) != std::string_view::npos; });
}

/// The line with a 0 for each digit.
std::string digit_pattern(std::string_view line) {
  std::string pattern(line);
  std::ranges::replace_if(pattern, is_digit, '0');
  return pattern;
}

/// Those that farm needs and a header of sacct's lacks. None for any other line.
std::vector<std::string_view> missing_sacct_fields(std::string_view header) {
  std::string names(header);
  std::ranges::replace_if(
      names, [](char letter) { return !is_digit(letter) && (lower_case(letter) < 'a' || lower_case(letter) > 'z'); },
      ' ');
  names = fmt::format(" {} ", names);
  std::vector<std::string_view> missing;
  if (!mentions(names, {" JobID ", " JobIDRaw "})) missing.emplace_back("JobID");
  const bool is_sacct = mentions(names, {"TRES ", "GRES ", " AllocCPUS ", " NNodes "}) ||
                        (missing.empty() && mentions(names, {" Elapsed ", " Partition ", " Timelimit "}));
  if (!mentions(names, {" Submit "})) missing.emplace_back("Submit");
  if (!mentions(names, {" Start "})) missing.emplace_back("Start");
  if (!is_sacct || (missing.size() == 3 && !mentions(names, {"TRES "}))) missing.clear();
  return missing;
}

}  // namespace

void refuse_unread_log(std::string_view beginning, const std::string& file) {
  const std::string_view text = trimmed(beginning).substr(0, 16 << 10);
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  const auto refuse = [&](const std::string& found, std::string_view advice) {
    throw InputError(found, {.place = file, .advice = std::string(advice)});
  };
  const std::string as_csv =
      "write its jobs as a CSV file with the columns arrival, duration and gpus (docs/reference/traces.md)";
  if (mentions(digit_pattern(text), {"00/00/0000 00:00:00;"}) ||
      mentions(text, {"Job Id: ", "\"pbs_version\"", "Resource_List", " Time Use S "})) {
    refuse("this is a log of PBS or Torque, which farm does not read", as_csv);
  }
  if (mentions(text, {"\"JOB_FINISH", "\"JOB_NEW\"", "\"JOB_START\"", "\"bjobs\"", "FROM_HOST", "Job <",
                      "Accounting information about jobs"})) {
    refuse("this is a log of LSF, which farm does not read", as_csv);
  }
  if (text.starts_with('{') && mentions(text, {"\"Slurm\"", "\"slurm\"", "\"jobs\""})) {
    refuse("this is the output of sacct --json, which farm does not read", sacct_command);
  }
  if (text.starts_with('{')) refuse("this is JSON, and the one JSON log that farm reads is Philly's", as_csv);
  const bool has_slurm_dates = mentions(digit_pattern(line), {"0000-00-00T00:00:00"});
  if (mentions(line, {"cpu=", "gres/gpu"}) || (has_slurm_dates && mentions(line, {"|", "COMPLETED"}))) {
    refuse("this looks like sacct's output with --noheader, so its columns have no names",
           fmt::format("leave out --noheader (-n): {}", sacct_command));
  }
  if (const auto missing = missing_sacct_fields(line); !missing.empty()) {
    refuse(fmt::format("this looks like sacct's output, but has no column {}", fmt::join(missing, " or ")),
           sacct_command);
  }
}

}  // namespace farm::experiments::traces
