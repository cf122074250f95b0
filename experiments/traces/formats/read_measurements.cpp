#include "experiments/traces/formats/read_measurements.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "engine/model/errors.hpp"
#include "experiments/traces/table/conditions.hpp"

namespace farm::experiments {

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<double> read_measurements(const std::filesystem::path& file, const ReadOptions& options) {
  using namespace traces;
  static constexpr auto fields = std::to_array<Field>({{"device"}, {"value", Kind::number}});
  static const TableLayout layout{.name = "csv", .title = "CSV", .signature = {"value"}};
  Table table(file, most_gpus);
  recognise(table, std::array{&layout}, fields, options);
  Columns columns(table, options);
  const std::vector<ColumnReader> cells = columns.bind_all(layout, fields);
  RowFilter filter(columns, options);
  const ColumnReader& device = cells.front();
  const ColumnReader& value = cells.back();

  std::map<std::string, std::size_t> places;
  std::vector<std::vector<double>> readings;
  while (table.next()) {
    if (!filter.admits_row()) continue;
    const std::optional<double> reading = value.number();
    if (!reading) continue;
    if (*reading <= 0) value.fail("is not above 0", "leave the cell empty if the measurement failed");
    if (device.exists() && device.name().empty()) table.fail("the row names no device", "every measurement needs one");
    const std::size_t place =
        device.exists() ? places.emplace(device.name(), readings.size()).first->second : readings.size();
    if (place == readings.size()) readings.emplace_back();
    readings[place].push_back(*reading);
  }
  if (readings.empty()) throw InputError("the file leaves no measurements", {.place = table.name()});
  std::vector<double> medians;
  medians.reserve(readings.size());
  for (std::vector<double>& of_device : readings) medians.push_back(median_of(std::move(of_device)));
  return medians;
}

}  // namespace farm::experiments
