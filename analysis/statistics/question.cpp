#include "analysis/statistics/question.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

namespace farm::analysis {
namespace {

bool has_value(const Cells& cells, const CellRuns& cell, const Column& axis, const TypedValue& value) {
  if (label_of(axis, cell.first_row) == value.text) return true;
  if (!axis.texts.empty() && axis.texts[cell.first_row] == value.text) return true;
  if (axis.info.name == "policy") return policy_of(cells, cell) == value.text;
  return value.number && !axis.numbers.empty() &&
         std::abs(axis.numbers[cell.first_row] - *value.number) <= 1e-12 * std::abs(*value.number);
}

/// Throws if none has it.
const CellRuns& first_with(const Cells& cells, const CellList& among, const Column& axis, const TypedValue& value) {
  std::vector<std::string> known;
  std::set<std::string> seen{""};
  for (const CellRuns* cell : among) {
    if (has_value(cells, *cell, axis, value)) return *cell;
    if (std::string label = label_of(axis, cell->first_row); seen.insert(label).second) known.push_back(label);
  }
  throw UnknownName(axis.info.name, value.text, std::move(known));
}

CellList cells_meeting(const Cells& cells, const std::vector<Condition>& where) {
  CellList chosen;
  for (const CellRuns& cell : cells.all()) chosen.push_back(&cell);
  if (chosen.empty()) throw BadInput("the file holds no runs");
  std::map<const Column*, std::vector<TypedValue>> allowed;
  for (const Condition& condition : where) {
    const Column& axis = cells.axis(condition.key);
    first_with(cells, chosen, axis, condition.value);
    allowed[&axis].push_back(condition.value);
  }
  for (const auto& entry : allowed) {
    std::erase_if(chosen, [&](const CellRuns* cell) {
      // A policy that lacks an option is the same at every value of it.
      if (shapes_policy(*entry.first) && label_of(*entry.first, cell->first_row).empty()) return false;
      return std::none_of(entry.second.begin(), entry.second.end(),
                          [&](const TypedValue& value) { return has_value(cells, *cell, *entry.first, value); });
    });
  }
  if (chosen.empty()) throw BadInput("no cell meets all the conditions at once");
  return chosen;
}

/// Groups the cells that agree on every axis but those that `varies` is true of.
template <class Varies>
Lineup grouped(const Cells& cells, const CellList& chosen, const Column& along, Varies varies) {
  Lineup lineup{.along = &along};
  for (const Column* axis : cells.axes()) {
    if (!varies(*axis)) lineup.keys.push_back(axis);
  }
  std::map<std::vector<std::string>, std::size_t> places;
  for (const CellRuns* cell : chosen) {
    if (shapes_policy(along) && label_of(along, cell->first_row).empty()) continue;
    std::vector<std::string> values;
    values.reserve(lineup.keys.size());
    for (const Column* key : lineup.keys) values.push_back(label_of(*key, cell->first_row));
    const auto [place, is_new] = places.try_emplace(std::move(values), lineup.groups.size());
    if (is_new) lineup.groups.emplace_back();
    lineup.groups[place->second].cells.push_back(cell);
  }
  return lineup;
}

const Lineup::Group& fullest(const Lineup& lineup) {
  if (lineup.groups.empty()) throw BadInput("none of the chosen policies has the option " + lineup.along->info.key);
  return *std::max_element(lineup.groups.begin(), lineup.groups.end(),
                           [](const auto& a, const auto& b) { return a.cells.size() < b.cells.size(); });
}

Lineup grouped_along(const Cells& cells, const CellList& chosen, const std::string& name) {
  const Column& policy = cells.axis("policy");
  Lineup by_policy = grouped(cells, chosen, policy, shapes_policy);
  const bool sweeps_policy = fullest(by_policy).cells.size() > 1;
  const bool has_variants = cells.table().find("variant") != nullptr;
  const Column& along = !name.empty()                    ? cells.axis(name)
                        : has_variants && !sweeps_policy ? cells.axis("variant")
                                                         : policy;
  if (&along == &policy) return by_policy;
  // A variant may bring a policy of its own, which then belongs to the change, not to the scenario.
  const bool brings_policy = along.info.name == "variant" && !sweeps_policy;
  return grouped(cells, chosen, along,
                 [&](const Column& axis) { return &axis == &along || (brings_policy && shapes_policy(axis)); });
}

}  // namespace

std::string Lineup::label(const Cells& cells, const CellRuns& cell) const {
  return along->info.name == "policy" ? policy_of(cells, cell) : label_of(*along, cell.first_row);
}

Lineup line_up(const Cells& cells, const Question& question) {
  const CellList chosen = cells_meeting(cells, question.where);
  Lineup lineup = grouped_along(cells, chosen, question.along);
  // Where values are excluded, the fullest group shows best which was listed first.
  const CellRuns* first_listed = fullest(lineup).cells.front();
  lineup.baseline = lineup.label(
      cells, question.baseline ? first_with(cells, chosen, *lineup.along, *question.baseline) : *first_listed);
  for (Lineup::Group& group : lineup.groups) {
    const auto found = std::find_if(group.cells.begin(), group.cells.end(), [&](const CellRuns* cell) {
      return lineup.label(cells, *cell) == lineup.baseline;
    });
    if (found != group.cells.end()) group.baseline = found - group.cells.begin();
  }
  return lineup;
}

}  // namespace farm::analysis
