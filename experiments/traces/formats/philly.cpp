#include "experiments/traces/formats/philly.hpp"

#include <fmt/format.h>

#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "engine/model/errors.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/table/json_log.hpp"

namespace farm::experiments::traces {
namespace {

using Json = nlohmann::json;

std::string text_in(const Json& object, const char* key) {
  const auto value = object.find(key);
  if (value == object.end() || value->is_null()) return "";
  return value->is_string() ? std::string(trimmed(value->get_ref<const std::string&>())) : value->dump();
}

std::optional<SimTime> time_in(const Json& object, const char* key) {
  const std::string text = text_in(object, key);
  if (text.empty() || text == "None") return std::nullopt;
  const auto date = parse_date(text);
  if (!date) throw InputError(fmt::format("its {} is {}, which is not a date", key, in_quotes(text)));
  return date->since_epoch;
}

std::string philly_row(const Json& job) {
  std::size_t gpus = 0;
  SimTime run_time{};
  std::optional<SimTime> first_start;
  for (const Json& attempt : job.at("attempts")) {
    const auto start = time_in(attempt, "start_time");
    const auto end = time_in(attempt, "end_time");
    if (!first_start) first_start = start;
    if (start && end > start) run_time += *end - *start;
    if (run_time > longest_time) throw InputError("its attempts take over 1000 years");
    if (gpus > 0) continue;
    for (const Json& server : attempt.at("detail")) gpus += server.at("gpus").size();
  }
  const auto time_cell = [](std::optional<SimTime> time) { return time ? date_text(*time) : ""; };
  std::ostringstream row;
  row << fmt::format("{},{},{},{}", gpus, to_seconds(run_time), time_cell(time_in(job, "submitted_time")),
                     time_cell(first_start));
  for (const char* key : {"jobid", "status", "vc", "user"}) row << ',' << std::quoted(text_in(job, key), '"', '"');
  return row.str() + '\n';
}

}  // namespace

void flatten_philly_log(Table& table) {
  const std::string_view start = trimmed(table.beginning());
  if (!start.starts_with('[') || !trimmed(start.substr(1)).starts_with('{')) return;
  std::string rows = "gpus,run_time,submitted_time,first_start,jobid,status,vc,user\n";
  read_json_log(table, "job", "the one JSON format is Philly's; write other logs as CSV",
                [&](const Json& job) { rows += philly_row(job); });
  table.replace_text(std::move(rows));
}

}  // namespace farm::experiments::traces
