#include "experiments/traces/formats/read_speeds.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "engine/model/cluster.hpp"
#include "engine/model/errors.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/traces/table/conditions.hpp"

namespace farm::experiments {
namespace traces {
namespace {

/// `{"v100": {"('ResNet-18 (batch size 16)', 2)": {"null": 61.5, ...}}}`, where "null" is the speed with no other job
/// on the same GPUs.
SpeedTable read_gavel_throughputs(Table& table) {
  const auto refuse = [&](const std::string& found) {
    throw InputError(found, {.place = table.name(), .advice = "give Gavel's throughput file, or a CSV"});
  };
  constexpr std::size_t largest = 256 << 20;
  std::string text(table.beginning());
  for (std::string_view block; !(block = table.next_block()).empty(); text += block) {
    if (text.size() > largest) refuse("the file is over the limit of 256 MiB");
  }
  const auto keeps = [](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& key) {
    return depth < 3 || event != nlohmann::json::parse_event_t::key || key == "null";
  };
  const auto models = nlohmann::json::parse(text, keeps, false);
  if (!models.is_object()) refuse("the file is not valid JSON");
  SpeedTable speeds;
  for (const auto& [model, jobs] : models.items()) {
    for (const auto& [key, beside] : jobs.items()) {
      const std::size_t comma = key.rfind("', ");
      const bool is_pair = key.starts_with("('") && key.ends_with(')') && comma != std::string::npos && comma >= 2;
      const auto gpus = is_pair ? parse_integer(key.substr(comma + 3, key.size() - comma - 4)) : std::nullopt;
      if (!gpus || *gpus < 1 || *gpus > most_gpus || !beside.contains("null") || !beside["null"].is_number() ||
          beside["null"] < 0) {
        refuse(fmt::format("{} under {} is no job type and count with a speed", in_quotes(key), in_quotes(model)));
      }
      speeds.add(key.substr(2, comma - 2), model, static_cast<int>(*gpus), beside["null"].get<double>());
    }
  }
  return speeds;
}

SpeedTable read_speed_rows(Table& table, const ReadOptions& options) {
  static constexpr auto fields =
      std::to_array<Field>({{"class"}, {"model"}, {"gpus", Kind::number}, {"speed", Kind::number}});
  static const TableLayout layout{.name = "csv", .title = "CSV", .signature = {"speed"}};
  recognise(table, std::array{&layout}, fields, options);
  Columns columns(table, options);
  const std::vector<ColumnReader> cells = columns.bind_all(layout, fields);
  columns.refuse_near_misses(fields);
  RowFilter filter(columns, options);
  SpeedTable speeds;
  while (table.next()) {
    if (!filter.admits_row()) continue;
    const int gpus = cells[2].exists() ? cells[2].count(most_gpus).value_or(0) : 1;
    const double speed = cells[3].number().value_or(-1);
    if (gpus == 0) cells[2].fail("is not a whole number from 1 up");
    if (speed < 0) cells[3].fail("is no speed", "write 0 if such jobs cannot run so, or leave the row out");
    if (!speeds.add(std::string(cells[0].name()), std::string(cells[1].name()), gpus, speed)) {
      table.fail("the row has the class, model and gpus of an earlier one", "keep one of the two");
    }
  }
  return speeds;
}

}  // namespace
}  // namespace traces

SpeedTable read_speeds(const std::filesystem::path& file, const ReadOptions& options) {
  constexpr std::int64_t most_rows = 10'000'000;
  traces::Table table(file, most_rows);
  const std::size_t first = table.beginning().find_first_not_of(" \t\r\n");
  const bool is_json = first != std::string_view::npos && table.beginning()[first] == '{';
  SpeedTable speeds = is_json ? traces::read_gavel_throughputs(table) : traces::read_speed_rows(table, options);
  if (speeds.empty()) throw InputError("the file leaves no speeds", {.place = table.name()});
  return speeds;
}

}  // namespace farm::experiments
