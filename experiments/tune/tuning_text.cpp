#include "experiments/tune/tuning_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/statistics/readable.hpp"
#include "analysis/text/comparison_table.hpp"
#include "analysis/text/sheet.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/tune/slurm_conf.hpp"

namespace farm::experiments {
namespace {

using TuningJson = nlohmann::ordered_json;
using analysis::Verdict;

const analysis::Side& tuned_side(const analysis::Comparison& comparison) {
  return comparison.scenarios.at(0).sides.at(1);
}

std::vector<std::string> broken_limits(const Tuning& tuning, const TuningResult& result) {
  std::vector<std::string> names;
  for (std::size_t limit = 0; limit < result.limits.size(); ++limit) {
    if (!result.limits[limit].is_met()) names.push_back(tuning.goal().limits[limit].name());
  }
  return names;
}

struct Judgement {
  Verdict verdict;
  std::string reason;
};

/// A gain that breaks a limit is none.
Judgement judgement_of(const Tuning& tuning, const TuningResult& result, const analysis::Side& side) {
  const std::vector<std::string> broken = broken_limits(tuning, result);
  if (side.verdict != Verdict::better || broken.empty()) return {side.verdict, std::string(name_of(side.obstacle))};
  return {Verdict::none, fmt::format("breaks the limit on {}", fmt::join(broken, " and "))};
}

std::vector<Assignment> best_settings(const Tuning& tuning, const Point& best) {
  std::vector<Assignment> settings;
  for (std::size_t place = 0; place < tuning.keys().size(); ++place) {
    const TunedKey& key = tuning.keys()[place];
    settings.push_back(best.empty() ? Assignment{key.outline().key, key.current(), key.current()}
                                    : key.at(best[place]).assignments.front());
  }
  return settings;
}

std::vector<std::string> notes_on(const Tuning& tuning, const TuningResult& result) {
  std::vector<std::string> notes = tuning.notes();
  notes.insert(notes.end(), result.notes.begin(), result.notes.end());
  return notes;
}

/// Two equal sides are no finding when the search has kept the spec as it stands.
std::vector<analysis::Finding> findings_of(const TuningResult& result, const analysis::Comparison& comparison) {
  std::vector<analysis::Finding> findings = comparison.findings;
  std::erase_if(findings, [&](const analysis::Finding& finding) {
    return result.is_unchanged && finding.kind == analysis::Finding::Kind::no_effect;
  });
  return findings;
}

std::string limits_table(const Tuning& tuning, const TuningResult& result) {
  analysis::TextTable table{
      .headings = {{"limit"}, {"worst hit"}, {"current", true}, {"tuned", true}, {"bound", true}, {"met"}}};
  for (std::size_t place = 0; place < result.limits.size(); ++place) {
    const TuningLimit& limit = tuning.goal().limits[place];
    const LimitCheck& check = result.limits[place];
    const auto shown = [&](double amount) { return analysis::readable(amount, limit.metric.quantity->units); };
    table.rows.push_back({limit.name() + " " + limit.metric.where.text(), check.group, shown(check.current),
                          shown(check.tuned), shown(check.bound), check.is_met() ? "yes" : "no"});
  }
  table.drop_empty_columns();
  return to_terminal(table);
}

std::string conclusion(const Tuning& tuning, const TuningResult& result, const analysis::Side& side) {
  const auto [verdict, reason] = judgement_of(tuning, result, side);
  const bool meets_limits = broken_limits(tuning, result).empty();
  if (result.is_unchanged) {
    return meets_limits ? "No gain: the search found nothing better than the spec as it stands.\n"
                        : "No gain: the spec as it stands breaks a limit, and the search found nothing better.\n";
  }
  std::string text = "The tuned settings are better. In the spec:";
  if (verdict != Verdict::better) {
    text = fmt::format("No gain: the verdict is {}{}. The search's choice was:", name_of(verdict),
                       reason.empty() ? "" : " (" + reason + ")");
  }
  text = analysis::wrapped(text) + "\n" + block_text(tuning.fragment_at(result.best));
  const std::vector<std::string> lines = slurm_conf_lines(best_settings(tuning, result.best));
  return lines.empty() ? text : fmt::format("{}\nIn slurm.conf:\n\n{}\n", text, fmt::join(lines, "\n"));
}

/// As a spec in JSON would give it.
TuningJson setting_json(const Value& value, Form form) {
  if (value.is_text()) {
    if (form == Form::flag) return value.is_on();
    const TuningJson number = TuningJson::parse(value.text(), nullptr, false);
    return (form == Form::number || form == Form::integer) && number.is_number() ? number : TuningJson(value.text());
  }
  TuningJson json = value.is_list() ? TuningJson::array() : value.is_map() ? TuningJson::object() : TuningJson();
  for (const Entry& entry : value.entries()) {
    const TuningJson inner = setting_json(entry.value, Form::number);
    value.is_list() ? json.push_back(inner) : void(json[entry.name] = inner);
  }
  return json;
}

/// Where the comparison is by differences, those are divided by the baseline's mean.
analysis::Estimate as_ratio(const analysis::Contrast& contrast) {
  if (contrast.scale == analysis::Scale::ratio) return contrast.change;
  const auto ratio = [&](double difference) { return 1 + difference / contrast.baseline_mean; };
  return {ratio(contrast.change.value), ratio(contrast.change.low), ratio(contrast.change.high)};
}

}  // namespace

std::string tuning_text(const Tuning& tuning, const TuningResult& result, const analysis::Comparison& comparison) {
  const analysis::Side& side = tuned_side(comparison);
  const std::string noun = tuning.has_windows() ? "window" : "replication";
  analysis::TextTable table = table_of(comparison);
  table.title =
      fmt::format("{} on {} that the search never saw. It tried {} in {} on {}.", comparison.metric.name,
                  analysis::counted(side.contrast.n, noun), analysis::counted(result.candidates, "candidate"),
                  analysis::counted(result.runs, "run"),
                  analysis::counted(tuning.searched().size(), (tuning.has_windows() ? "earlier " : "other ") + noun));
  table.notes.clear();
  std::string text = to_terminal(table);
  if (!result.limits.empty()) text += "\n" + limits_table(tuning, result);
  text += "\n" + conclusion(tuning, result, side);
  std::vector<analysis::Finding> findings = findings_of(result, comparison);
  for (analysis::Finding& finding : findings) finding.advice = finding.command = "";  // They are for farm run.
  for (const std::string& note : notes_on(tuning, result)) findings.push_back({.kind = {}, .fact = note});
  return text + to_terminal(findings);
}

std::string tuning_json(const Tuning& tuning, const TuningResult& result, const analysis::Comparison& comparison) {
  const analysis::Side& side = tuned_side(comparison);
  const auto [verdict, reason] = judgement_of(tuning, result, side);
  const analysis::Estimate ratio = as_ratio(side.contrast);
  const std::vector<Assignment> settings = best_settings(tuning, result.best);
  TuningJson json{{"best", TuningJson::object()},
                  {"metric", comparison.metric.name},
                  {"n", side.contrast.n},
                  {"mean", side.mean.value},
                  {"baseline_mean", side.contrast.baseline_mean},
                  {"ratio", ratio.value},
                  {"ci_low", ratio.low},
                  {"ci_high", ratio.high},
                  {"verdict", std::string(name_of(verdict))},
                  {"reason", reason},
                  {"worse_on", TuningJson::array()},
                  {"limits", TuningJson::object()},
                  {"slurm_conf", slurm_conf_lines(settings)},
                  {"candidates", result.candidates},
                  {"runs", result.runs},
                  {"notes", notes_on(tuning, result)}};
  for (const auto& [key, written, checked] : settings) {
    json["best"][key->dotted()] = setting_json(checked.is_text() ? checked : written, key->type->scalar_type().form);
  }
  for (const analysis::GuardChange& loss : side.losses) json["worse_on"].push_back(loss.metric->name);
  for (std::size_t place = 0; place < result.limits.size(); ++place) {
    const LimitCheck& check = result.limits[place];
    TuningJson& limit = json["limits"][tuning.goal().limits[place].name()];
    limit = {{"mean", check.tuned}, {"baseline_mean", check.current}, {"bound", check.bound}, {"met", check.is_met()}};
    if (!check.group.empty()) limit["worst_hit"] = check.group;
  }
  for (const analysis::Finding& finding : findings_of(result, comparison)) json["notes"].push_back(finding.fact);
  return json.dump(1, ' ', false, TuningJson::error_handler_t::replace) + "\n";
}

}  // namespace farm::experiments
