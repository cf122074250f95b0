#include "experiments/traces/formats/read_faults.hpp"

#include <fmt/format.h>

#include <array>
#include <deque>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "engine/model/errors.hpp"
#include "experiments/traces/table/conditions.hpp"
#include "experiments/traces/table/json_log.hpp"

namespace farm::experiments {
namespace traces {
namespace {

constexpr std::int64_t most_fault_lines = 10'000'000;

namespace fault_field {
enum Place : std::size_t { node, device, start, end, duration };
}  // namespace fault_field

/// In the order of `fault_field::Place`.
constexpr auto fault_fields = std::to_array<Field>(
    {{"node"}, {"device", Kind::number}, {"start", Kind::moment}, {"end", Kind::moment}, {"duration", Kind::span}});

/// Pairs each `fault_end` with its node's oldest open `fault_start`. A fault with no end lasts for good.
class FaultEvents {
 public:
  void add(const nlohmann::json& event) {
    const auto node = event.at("node_id").get<std::string>();
    const auto type = event.at("event_type").get<std::string>();
    const double seconds = event.at("event_time").get<double>() * 86'400;
    if (seconds < 0 || seconds > to_seconds(longest_time)) throw InputError("its event_time is out of range");
    std::deque<std::size_t>& open = open_[node];
    if (type == "fault_start") {
      open.push_back(log.faults.size());
      log.faults.push_back({.node = node, .start = from_seconds(seconds), .duration = longest_time});
    } else if (type == "fault_end" && !open.empty() && log.faults[open.front()].start <= from_seconds(seconds)) {
      LoggedFault& fault = log.faults[open.front()];
      fault.duration = from_seconds(seconds) - fault.start;
      open.pop_front();
    } else {
      throw InputError("it is neither a fault_start, nor a fault_end that follows one");
    }
  }

  FaultLog log;

 private:
  std::map<std::string, std::deque<std::size_t>> open_;
};

FaultLog read_fault_events(Table& table) {
  FaultEvents events;
  read_json_log(table, "event", "the one JSON format is InfiniteHBD's; write other faults as CSV",
                [&](const nlohmann::json& event) { events.add(event); });
  return std::move(events.log);
}

LoggedFault read_fault_row(const Table& table, const std::vector<ColumnReader>& cells) {
  using namespace fault_field;
  const auto from = cells[start].moment();
  if (cells[node].name().empty() || !from) table.fail("the row lacks its node or its start", "every fault needs both");
  const auto until = cells[end].moment();
  if (until && until < from) cells[end].fail("is before the fault's start");
  return {.node = std::string(cells[node].name()),
          .device = cells[device].count(most_gpus_per_node - 1),
          .start = *from,
          .duration = until ? *until - *from : cells[duration].span().value_or(longest_time)};
}

FaultLog read_fault_table(Table& table, const ReadOptions& options) {
  static const TableLayout layout{.name = "csv", .title = "CSV", .signature = {"node", "start"}};
  recognise(table, std::array{&layout}, fault_fields, options);
  Columns columns(table, options);
  const std::vector<ColumnReader> cells = columns.bind_all(layout, fault_fields);
  RowFilter filter(columns, options);
  columns.refuse_near_misses(fault_fields);
  if (!cells[fault_field::end].exists() && !cells[fault_field::duration].exists()) {
    table.fail("the faults have neither an end nor a duration", "add one of these columns, or name it in columns");
  }

  FaultLog log;
  while (table.next()) {
    if (filter.admits_row()) log.faults.push_back(read_fault_row(table, cells));
  }
  log.has_dates = columns.spelling.clock == Clock::local_dates || columns.spelling.clock == Clock::zoned_dates;
  return log;
}

}  // namespace
}  // namespace traces

FaultLog read_faults(const std::filesystem::path& file, const ReadOptions& options) {
  traces::Table table(file, traces::most_fault_lines);
  const bool is_json = trimmed(table.beginning()).starts_with('[');
  FaultLog log = is_json ? traces::read_fault_events(table) : traces::read_fault_table(table, options);
  if (log.faults.empty()) throw InputError("the file leaves no faults", {.place = table.name()});
  return log;
}

}  // namespace farm::experiments
