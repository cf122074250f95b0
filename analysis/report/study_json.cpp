#include <algorithm>
#include <map>
#include <set>

#include "analysis/report/json_values.hpp"
#include "analysis/report/page_data.hpp"
#include "analysis/text/conclusions.hpp"
#include "analysis/text/metric_words.hpp"

namespace farm::analysis {
namespace {

using namespace json_values;

constexpr std::size_t most_curve_cells = 600;
constexpr std::size_t most_curve_runs = 20'000;

Json info_json(const ColumnInfo& info) {
  return {{"name", info.name},     {"units", info.units},        {"description", info.description},
          {"better", info.better}, {"topic", info.traits.topic}, {"label", info.traits.label}};
}

Json finding_json(const Finding& finding) {
  return {{"fact", finding.fact}, {"advice", finding.advice}, {"command", finding.command}};
}

Json conclusions_json(const Conclusions& told) {
  return {{"headline", told.headline},
          {"detail", told.detail},
          {"prices", told.prices},
          {"entries", array_of(told.entries, [](const Conclusions::Entry& entry) {
             return Json{{"label", entry.label}, {"amount", entry.amount}, {"text", entry.text}};
           })}};
}

/// Each list has a value for each cell, in the lineup's order.
Json comparison_json(const Comparison& comparison, const Declarations& declared) {
  std::vector<const Side*> sides;
  Json leaders = Json::array();
  for (const ComparedScenario& scenario : comparison.scenarios) {
    const Side* leader = leader_of(comparison, scenario);
    leaders.push_back(leader == nullptr ? Json() : Json(sides.size() + (leader - scenario.sides.data())));
    for (const Side& side : scenario.sides) sides.push_back(&side);
  }
  const auto estimate = [](const Estimate& one) {
    return std::isnan(one.value) ? Json() : Json::array({rounded(one.value), rounded(one.low), rounded(one.high)});
  };
  Json json = info_json(comparison.metric);
  json["words"] = in_words(comparison.metric);
  json["group"] = declared.group_of_metric(comparison.metric.name);
  json["mean"] = array_of(sides, [&](const Side* side) { return estimate(side->mean); });
  json["change"] = array_of(sides, [&](const Side* side) { return estimate(side->contrast.change); });
  json["isRatio"] = array_of(sides, [](const Side* side) { return side->contrast.scale == Scale::ratio; });
  json["ratioOfMeans"] = array_of(sides, [](const Side* side) {
    return side->contrast.scale == Scale::ratio ? Json() : rounded(side->contrast.ratio_of_means());
  });
  json["verdict"] = array_of(sides, [](const Side* side) { return name_of(side->verdict); });
  json["couldBeBest"] = array_of(sides, &Side::could_be_best);
  json["leaders"] = std::move(leaders);
  json["baselines"] = array_of(
      comparison.scenarios, [](const ComparedScenario& scenario) { return scenario.sides[scenario.baseline].label; });
  json["conclusions"] = conclusions_json(conclusions_from(comparison));
  json["findings"] = array_of(comparison.findings, finding_json);
  return json;
}

/// The mean of each point over the runs that have it.
Json mean_row(const RunMatrix& matrix, const CellRuns& cell) {
  std::vector<double> sums(matrix.width);
  std::vector<double> counts(matrix.width);
  for (const std::size_t run : cell.finished) {
    if (run - cell.first_row >= matrix.rows) break;
    const std::span<const double> row = matrix.row(run - cell.first_row);
    for (std::size_t point = 0; point < row.size(); ++point) {
      if (std::isnan(row[point])) continue;
      sums[point] += row[point];
      ++counts[point];
    }
  }
  for (std::size_t point = 0; point < sums.size(); ++point) sums[point] /= counts[point];
  return array_of(sums, rounded);
}

/// Whole scenarios, evenly spread, with their cells' places in the lineup.
std::map<std::size_t, const CellRuns*> cells_with_curves(const Cells& cells, const Lineup& lineup) {
  const std::size_t stride = (cells.all().size() + most_curve_cells - 1) / most_curve_cells;
  std::map<std::size_t, const CellRuns*> chosen;
  std::size_t place = 0;
  for (std::size_t group = 0; group < lineup.groups.size(); ++group) {
    for (const CellRuns* cell : lineup.groups[group].cells) {
      if (group % stride == 0 && chosen.size() < 2 * most_curve_cells) chosen[place] = cell;
      ++place;
    }
  }
  return chosen;
}

void add_curves(Json& study, const ResultsFile& file, const Cells& cells, const Lineup& lineup,
                const Declarations& declared) {
  const auto chosen = cells_with_curves(cells, lineup);
  const std::size_t runs = std::max<std::size_t>(most_curve_runs / chosen.size(), 1);
  study["curveRuns"] = runs;
  for (const std::string group : {"series", "histograms"}) {
    Json& curves = study[group] = Json::array();
    for (const std::string& name : file.names(group)) {
      const auto read = [&](RowRange rows) {
        return group == "series" ? file.series(name, rows) : file.histogram(name, rows);
      };
      RunMatrix layout = read({0, 0});
      layout.info.traits = declared.traits_of_curve(name);
      Json curve = info_json(layout.info);
      curve.update(
          {{"edges", array_of(layout.edges, rounded)}, {"edgeUnits", layout.edge_units}, {"cells", Json::object()}});
      for (const auto& entry : chosen) {
        const CellRuns& cell = *entry.second;
        const std::size_t count = std::min(runs, cell.finished.size() + cell.failed);
        curve["cells"][std::to_string(entry.first)] = mean_row(read({cell.first_row, count}), cell);
      }
      curves.push_back(std::move(curve));
    }
  }
}

void add_lineup(Json& study, const Cells& cells, const Lineup& lineup) {
  study["along"] = lineup.along->info.name;
  study["baseline"] = lineup.baseline;
  study["keys"] = array_of(lineup.keys, [&](const Column* key) {
    const auto number = [&](const Lineup::Group& group) { return key->numbers[group.cells.front()->first_row]; };
    return Json{{"name", key->info.name},
                {"units", key->info.units},
                {"numbers", key->numbers.empty() ? Json::array() : array_of(lineup.groups, number)}};
  });
  const Column* resolved = cells.table().find("policy_resolved");
  study["parts"] = Json::array();
  std::set<std::string> seen;
  for (const Lineup::Group& group : lineup.groups) {
    const std::size_t scenario = study["scenarios"].size();
    study["scenarios"].push_back(
        array_of(lineup.keys, [&](const Column* key) { return label_of(*key, group.cells.front()->first_row); }));
    for (const CellRuns* cell : group.cells) {
      study["cells"].push_back({{"scenario", scenario},
                                {"label", lineup.label(cells, *cell)},
                                {"finished", cell->finished.size()},
                                {"failed", cell->failed},
                                {"saturated", cell->saturated}});
      if (const std::string policy = policy_of(cells, *cell); resolved != nullptr && seen.insert(policy).second) {
        study["parts"].push_back(Json::array({policy, label_of(*resolved, cell->first_row)}));
      }
    }
  }
}

Json provenance_json(const ResultsFile& file) {
  const Provenance from = file.provenance();
  Json seeds = Json::array();
  for (const std::string& settings : file.column("cells", "settings").texts) {
    constexpr std::string_view key = "\nseed = ";
    const std::size_t start = settings.find(key);
    const std::size_t digits = start + key.size();
    const std::string seed =
        start == std::string::npos ? "1" : settings.substr(digits, settings.find('\n', digits) - digits);
    if (seeds.size() < 100 && std::count(seeds.begin(), seeds.end(), Json(seed)) == 0) seeds.push_back(seed);
  }
  return {{"name", from.name},
          {"file", file.path().filename().string()},
          {"version", from.farm_version},
          {"commit", from.farm_commit},
          {"rules", from.rules_version},
          {"command", from.command},
          {"shard", from.shard_index},
          {"shards", from.shard_count},
          {"seeds", seeds},
          {"spec", from.spec_text},
          {"resolved", from.resolved_text},
          {"inputs", array_of(from.inputs, [](const StoredInput& one) {
             return Json::array({one.name, one.hash});
           })}};
}

Json replay_json(const Cells& cells, const Lineup& lineup, std::size_t row) {
  const auto after = std::ranges::upper_bound(cells.all(), row, {}, &CellRuns::first_row);
  return {{"run", static_cast<std::size_t>(cells.table().find("run")->numbers[row])},
          {"label", lineup.label(cells, *(after - 1))},
          {"title", describe(cells, *(after - 1))}};
}

Json check_json(const ModelCheck& check) {
  const auto row_json = [](const ModelCheck::Row& row) {
    return Json{{"by", row.by},
                {"group", row.group},
                {"jobs", row.jobs},
                {"recorded", rounded(row.recorded)},
                {"simulated", rounded(row.simulated.value)},
                {"low", rounded(row.simulated.low)},
                {"high", rounded(row.simulated.high)},
                {"verdict", row.verdict},
                {"isOff", row.is_off},
                {"cause", row.cause}};
  };
  return {{"subject", check.subject},
          {"verdict", check.verdict},
          {"notes", check.notes},
          {"rows", array_of(check.rows, row_json)}};
}

}  // namespace

std::string study_json(const ResultsFile& file, const Cells& cells, const StudyResults& results,
                       const ReplayIndex& replays, const Declarations& declared) {
  Json study{
      {"provenance", provenance_json(file)},
      {"mode", cells.mode()},
      {"runs", cells.table().rows},
      {"metrics", array_of(results.comparisons, [&](const Comparison& one) { return comparison_json(one, declared); })},
      {"metricsLeftOut", results.metrics_left_out},
      {"findings", array_of(results.findings, finding_json)},
      {"replays", array_of(replays.rows, [&](std::size_t row) { return replay_json(cells, results.lineup, row); })},
      {"replayNotes", replays.notes}};
  if (replays.check) study["check"] = check_json(*replays.check);
  add_lineup(study, cells, results.lineup);
  add_curves(study, file, cells, results.lineup, declared);
  return text_of(study);
}

}  // namespace farm::analysis
