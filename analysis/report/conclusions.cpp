#include "analysis/report/conclusions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <sstream>
#include <tuple>

#include "analysis/report/study_results.hpp"
#include "analysis/statistics/readable.hpp"

namespace farm::analysis {
namespace {

/// One side in one scenario.
struct Meeting {
  const ComparedScenario* scenario;
  const Side* side;
};
using Meetings = std::vector<Meeting>;

/// How one value of the compared key did over all scenarios.
struct Standing {
  std::string label;
  Meetings wins;  ///< Where it alone could be best.
  Meetings ties;
  Meetings leads;  ///< Where its mean is best, on any evidence or none.
  std::map<Verdict, Meetings> verdicts;
};

std::vector<Standing> standings_in(const Comparison& comparison) {
  std::vector<Standing> standings;
  std::map<std::string, std::size_t> places;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    const auto contenders = std::ranges::count_if(scenario.sides, &Side::could_be_best);
    const Side* leader = leader_of(comparison, scenario);
    for (const Side& side : scenario.sides) {
      const auto [place, is_new] = places.try_emplace(side.label, standings.size());
      if (is_new) standings.push_back({.label = side.label});
      Standing& standing = standings[place->second];
      const Meeting meeting{&scenario, &side};
      standing.verdicts[side.verdict].push_back(meeting);
      if (side.could_be_best) (contenders == 1 ? standing.wins : standing.ties).push_back(meeting);
      if (&side == leader) standing.leads.push_back(meeting);
    }
  }
  return standings;
}

std::string in_prose(const std::vector<std::string>& items, std::string_view joint = "and") {
  if (items.size() < 2) return fmt::format("{}", fmt::join(items, ""));
  return fmt::format("{} {} {}", fmt::join(items.begin(), items.end() - 1, ", "), joint, items.back());
}

class Narrator {
 public:
  explicit Narrator(const Comparison& comparison) : comparison_(comparison) {}

  Conclusions conclusions() const {
    const std::vector<Standing> standings = standings_in(comparison_);
    Conclusions told = comparison_.compares() ? winner(standings) : alone(standings.front());
    for (const Standing& standing : standings) {
      if (std::string text = record(standing); !text.empty()) told.entries.push_back({standing.label, std::move(text)});
    }
    return told;
  }

 private:
  std::string metric() const { return in_words(comparison_.metric); }

  /// Numbers say little without their key: "interval 4h".
  std::string named(const std::string& labels) const {
    const auto is_number = [](const Side& side) { return side.label.find_first_of("0123456789") == 0; };
    const bool has_numbers = std::ranges::any_of(comparison_.scenarios.front().sides, is_number);
    return has_numbers ? comparison_.along.name + " " + labels : labels;
  }

  /// By the keys that tell it from other scenarios.
  std::string at(const ComparedScenario& scenario) const {
    std::vector<std::string> values;
    for (std::size_t key = 0; key < scenario.values.size(); ++key) {
      const auto differs = [&](const ComparedScenario& other) { return other.values[key] != scenario.values[key]; };
      if (std::ranges::any_of(comparison_.scenarios, differs)) {
        values.push_back(comparison_.keys[key].name + " " + scenario.values[key]);
      }
    }
    return values.empty() ? "" : fmt::format(" at {}", fmt::join(values, ", "));
  }

  /// " at load 0.8 and 0.9" if the scenarios are just those with some values of one key, or else how many they are.
  std::string where(const Meetings& some) const {
    constexpr std::size_t most_values = 4;
    const std::size_t all = comparison_.scenarios.size();
    if (some.size() == 1) return at(*some.front().scenario);
    if (some.size() == all) return all == 2 ? " in both scenarios" : " in all " + counted(all, "scenario");
    for (std::size_t key = 0; key < comparison_.keys.size(); ++key) {
      std::set<std::string> seen;
      std::vector<std::string> values;
      for (const Meeting& meeting : some) {
        if (seen.insert(meeting.scenario->values[key]).second) values.push_back(meeting.scenario->values[key]);
      }
      const auto has_one = [&](const ComparedScenario& scenario) { return seen.contains(scenario.values[key]); };
      if (values.size() <= most_values && std::ranges::count_if(comparison_.scenarios, has_one) == std::ssize(some)) {
        return fmt::format(" at {} {}", comparison_.keys[key].name, in_prose(values));
      }
    }
    return fmt::format(" in {} of {}", fmt::group_digits(some.size()), counted(all, "scenario"));
  }

  Conclusions alone(const Standing& only) const {
    std::vector<double> means;
    for (const ComparedScenario& scenario : comparison_.scenarios) {
      if (!std::isnan(scenario.sides.front().mean.value)) means.push_back(scenario.sides.front().mean.value);
    }
    if (means.empty()) return {fmt::format("No scenario gives a {}", metric()), "The notes below say why."};
    const auto [least, most] = std::ranges::minmax(means);
    const std::string& units = comparison_.metric.units;
    const std::string range = readable(least, units) + (least == most ? "" : " to " + readable(most, units));
    return {fmt::format("The {} is {}", metric(), range),
            fmt::format("No scenario has a second {} to set against {}.", comparison_.along.name, only.label)};
  }

  Conclusions winner(const std::vector<Standing>& standings) const {
    const auto strength = [](const Standing& one) {
      return std::tuple(one.wins.size(), one.ties.size(), one.leads.size());
    };
    const Standing& top = *std::ranges::max_element(standings, {}, strength);
    const std::string best = (comparison_.metric.better == "higher" ? "highest " : "lowest ") + metric();
    if (top.leads.empty() && top.ties.empty() && top.wins.empty()) {
      return {fmt::format("No {} wins on {}", comparison_.along.name, metric()),
              comparison_.metric.better == "neither" ? "Neither more nor less of it is better."
                                                     : "None has a value for it; the notes below say why."};
    }
    if (top.wins.empty() && top.ties.empty()) {
      return {"Too few replications for a verdict", fmt::format("In these runs {} has the {}{}, which may be chance.",
                                                                named(top.label), best, where(top.leads))};
    }
    if (top.wins.empty()) return shared_lead(standings, top, best);
    const std::string rest = other_winners(standings, top);
    if (2 * top.wins.size() < comparison_.scenarios.size()) {
      return {fmt::format("No {} clearly has the {} in most scenarios", comparison_.along.name, best),
              fmt::format("{} is best{}. {}", named(top.label), where(top.wins), rest)};
    }
    return {fmt::format("{} has the {}{}", named(top.label), best, where(top.wins)), rest};
  }

  /// Where no scenario has a clear winner, the runs may still have ruled out all but a few.
  Conclusions shared_lead(const std::vector<Standing>& standings, const Standing& top, const std::string& best) const {
    constexpr std::size_t most_named = 3;
    std::vector<std::string> contenders;
    for (const Standing& standing : standings) {
      if (!standing.ties.empty()) contenders.push_back(standing.label);
    }
    if (contenders.size() > most_named || contenders.size() == standings.size()) {
      return {fmt::format("No {} clearly has the {}", comparison_.along.name, best),
              fmt::format("{} could be the best{}, but so could another.", named(top.label), where(top.ties))};
    }
    return {fmt::format("{} has the {}{}", named(in_prose(contenders, "or")), best, where(top.ties)),
            "These runs cannot tell which."};
  }

  /// What qualifies the wins of `top`.
  std::string other_winners(const std::vector<Standing>& standings, const Standing& top) const {
    std::vector<std::string> rest;
    if (!top.ties.empty()) rest.push_back(fmt::format("It is tied for best{}.", where(top.ties)));
    if (const auto close = top.verdicts.find(Verdict::equivalent); close != top.verdicts.end()) {
      rest.push_back(
          fmt::format("It is within the margin of {}{}.", named(comparison_.baseline), where(close->second)));
    }
    for (const Standing& other : standings) {
      if (&other != &top && !other.wins.empty() && rest.size() < 5) {
        rest.push_back(fmt::format("{} is best{}.", named(other.label), where(other.wins)));
      }
    }
    return fmt::format("{}", fmt::join(rest, " "));
  }

  /// The size of a change, without its direction.
  std::string amount(const Contrast& contrast, double change) const {
    if (contrast.scale == Scale::ratio) return readable(std::abs(change - 1), "share");
    return readable(std::abs(change), is_share(comparison_.metric) ? "points" : comparison_.metric.units);
  }

  /// By how much the sides differ from the baseline; ratios come first, as they cannot be ranked with differences.
  std::string by_how_much(Meetings some) const {
    const bool is_whole = some.size() == 1;
    const auto has_no_figure = [](const Meeting& meeting) { return std::isnan(meeting.side->contrast.change.value); };
    const bool some_saturate = std::erase_if(some, has_no_figure) > 0;
    if (some.empty()) return ", where the baseline is saturated.";
    const auto is_ratio = [](const Meeting& meeting) { return meeting.side->contrast.scale == Scale::ratio; };
    if (std::ranges::any_of(some, is_ratio)) std::erase_if(some, std::not_fn(is_ratio));
    const auto [least, most] = std::ranges::minmax(some, {}, [](const Meeting& meeting) {
      return std::abs(meeting.side->contrast.change.value - meeting.side->contrast.no_change());
    });
    const Contrast& contrast = most.side->contrast;
    const Estimate& change = contrast.change;
    const bool is_lower = change.value < contrast.no_change();
    const std::string largest = amount(contrast, change.value);
    const std::string interval =
        fmt::format("95% interval {} to {}", amount(contrast, is_lower ? change.high : change.low),
                    amount(contrast, is_lower ? change.low : change.high));
    const std::string subject =
        (some_saturate ? fmt::format("where {} keeps up, ", named(comparison_.baseline)) : "") + metric();
    const std::string_view direction = is_lower ? "lower" : "higher";
    if (some.size() == 1) {
      return fmt::format(": {} is {} {}{} ({}).", subject, largest, direction, is_whole ? "" : at(*most.scenario),
                         interval);
    }
    const std::string smallest = amount(contrast, least.side->contrast.change.value);
    return fmt::format(": {} is {}{} {}, most{} ({}).", subject, smallest == largest ? "" : smallest + " to ", largest,
                       direction, at(*most.scenario), interval);
  }

  std::string record(const Standing& standing) const {
    std::vector<std::string> sentences;
    for (const auto& [verdict, some] : standing.verdicts) {
      if (verdict == Verdict::baseline || verdict == Verdict::none) continue;
      const std::string baseline = named(comparison_.baseline);
      if (verdict == Verdict::saturated) {
        sentences.push_back(fmt::format("Saturated{}.", where(some)));
      } else if (verdict == Verdict::equivalent) {
        sentences.push_back(fmt::format("Within {:.3g}% of {}{}.", 100 * comparison_.margin, baseline, where(some)));
      } else if (verdict == Verdict::undecided) {
        sentences.push_back(fmt::format("No clear difference from {}{}.", baseline, where(some)));
      } else {
        std::string word(name_of(verdict));
        word.front() = static_cast<char>(word.front() - 'a' + 'A');
        sentences.push_back(fmt::format("{} than {}{}{}", word, baseline, where(some), by_how_much(some)));
      }
    }
    return fmt::format("{}", fmt::join(sentences, " "));
  }

  const Comparison& comparison_;
};

}  // namespace

std::string in_words(const ColumnInfo& metric) {
  static const std::map<std::string, std::string> irregular{
      {"jct_mean", "mean completion time"},          {"queue_mean", "mean queue length"},
      {"stranded_mean", "stranded capacity"},        {"wait_p50", "median wait"},
      {"lost_gpu_hours", "GPU time lost to faults"}, {"devices_down", "share of devices down"},
      {"energy_active", "energy above idle"},        {"energy_idle", "idle energy"}};
  if (const auto found = irregular.find(metric.name); found != irregular.end()) return found->second;
  if (metric.name.starts_with("project_")) return metric.name;  // It ends in a name of the user's.
  static const std::map<std::string, std::string> spellings{{"gpu", "GPU"}, {"gpus", "GPUs"},
                                                            {"npu", "NPU"}, {"cpus", "CPUs"},
                                                            {"mig", "MIG"}, {"utilization", "utilisation"}};
  static const std::map<std::string, std::string> statistics{
      {"mean", "mean"}, {"peak", "peak"}, {"max", "longest"}, {"p95", "95th-percentile"}, {"p99", "99th-percentile"}};
  static const std::set<std::string> counts{"jobs", "stops", "faults", "moves", "changes"};
  std::deque<std::string> words;
  std::istringstream name(metric.name);
  for (std::string word; std::getline(name, word, '_');) {
    if (!statistics.contains(word)) {
      words.push_back(spellings.contains(word) ? spellings.at(word) : word);
    } else {
      if (!name.eof()) words.emplace_back("for");
      words.push_front(statistics.at(word));
    }
  }
  return fmt::format("{}{}", counts.contains(metric.units) ? "number of " : "", fmt::join(words, " "));
}

Conclusions conclusions_from(const Comparison& comparison) { return Narrator(comparison).conclusions(); }

}  // namespace farm::analysis
