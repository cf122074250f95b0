#include "analysis/statistics/idle_keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace farm::analysis {
namespace {

bool runs_agree(const RunTable& table, std::size_t a, std::size_t b) {
  return std::ranges::all_of(table.columns, [&](const Column& column) {
    if (column.info.role != Role::metric && column.info.name != "fingerprint") return true;
    if (column.numbers.empty()) return column.texts[a] == column.texts[b];
    return column.numbers[a] == column.numbers[b] || (std::isnan(column.numbers[a]) && std::isnan(column.numbers[b]));
  });
}

bool cells_agree(const RunTable& table, const CellRuns& a, const CellRuns& b) {
  const std::size_t shared = std::min(a.finished.size(), b.finished.size());
  for (std::size_t run = 0; run < shared; ++run) {
    if (!runs_agree(table, a.finished[run], b.finished[run])) return false;
  }
  return shared > 0 && a.failed == b.failed;
}

/// Cells that differ in this key alone all agree, and each of its values is in such a pair.
bool has_no_effect(const Cells& cells, const CellList& chosen, const Column& key) {
  std::map<std::vector<std::string>, const CellRuns*> first_with;
  std::set<std::string> values;
  std::set<std::string> compared;
  for (const CellRuns* cell : chosen) {
    const std::string value = label_of(key, cell->first_row);
    if (value.empty()) continue;
    values.insert(value);
    std::vector<std::string> others;
    for (const Column* axis : cells.axes()) {
      if (axis != &key) others.push_back(label_of(*axis, cell->first_row));
    }
    const auto [first, is_new] = first_with.try_emplace(std::move(others), cell);
    if (is_new) continue;
    if (!cells_agree(cells.table(), *first->second, *cell)) return false;
    compared.insert({value, label_of(key, first->second->first_row)});
  }
  return values.size() > 1 && compared == values;
}

}  // namespace

std::optional<Finding> keys_without_effect(const Cells& cells, const CellList& chosen) {
  std::vector<std::string> names;
  for (const Column* axis : cells.axes()) {
    if (!has_no_effect(cells, chosen, *axis)) continue;
    names.push_back(axis->info.key.empty() ? axis->info.name : axis->info.key);
  }
  if (names.empty()) return std::nullopt;
  return Finding{Finding::Kind::no_effect,
                 fmt::format("Changing {} had no effect: every value gave the same schedule and the same metrics.",
                             fmt::join(names, " or "))};
}

}  // namespace farm::analysis
