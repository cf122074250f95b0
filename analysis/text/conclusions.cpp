#include "analysis/text/conclusions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/statistics/readable.hpp"
#include "analysis/text/metric_words.hpp"

namespace farm::analysis {
namespace {

/// One side in one scenario.
struct Meeting {
  const ComparedScenario* scenario;
  const Side* side;

  /// Another stands in where the study's baseline did not run.
  const std::string& baseline() const { return scenario->sides[scenario->baseline].label; }
};
using Meetings = std::vector<Meeting>;

/// How one value of the compared key did over all scenarios.
struct Standing {
  std::string label;
  Meetings wins;  ///< Where it alone could be best.
  Meetings ties;
  Meetings shared_wins;                                          ///< The ties in which some other side is ruled out.
  Meetings leads;                                                ///< Where its mean is best, on any evidence or none.
  std::map<std::pair<Verdict, std::string>, Meetings> verdicts;  ///< By verdict, and the baseline that it speaks of.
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
      standing.verdicts[{side.verdict, side.verdict == Verdict::saturated ? "" : meeting.baseline()}].push_back(
          meeting);
      if (side.could_be_best) (contenders == 1 ? standing.wins : standing.ties).push_back(meeting);
      if (side.could_be_best && contenders > 1 && contenders < std::ssize(scenario.sides)) {
        standing.shared_wins.push_back(meeting);
      }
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
    for (const std::string& sentence : winners_losses(standings))
      told.detail += (told.detail.empty() ? "" : " ") + sentence;
    const auto is_short = [&](const ComparedScenario& scenario) { return scenario.sides.size() < standings.size(); };
    if (comparison_.compares() && std::ranges::any_of(comparison_.scenarios, is_short)) {
      told.detail +=
          fmt::format("{}Not every {} ran in every scenario.", told.detail.empty() ? "" : " ", comparison_.along.name);
    }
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

  /// A side that rejects or kills more jobs cannot win, although its figure may be the best.
  bool some_lose_more_jobs() const {
    return std::ranges::any_of(comparison_.scenarios, [](const ComparedScenario& scenario) {
      return std::ranges::any_of(scenario.sides, [](const Side& side) {
        return side.obstacle == Obstacle::different_jobs || side.obstacle == Obstacle::more_kills ||
               side.obstacle == Obstacle::fewer_kills;
      });
    });
  }

  Conclusions winner(const std::vector<Standing>& standings) const {
    const auto strength = [](const Standing& one) {
      return std::tuple(one.wins.size(), one.ties.size(), one.leads.size());
    };
    const Standing& top = *std::ranges::max_element(standings, {}, strength);
    const std::string best = (comparison_.metric.better == "higher" ? "highest " : "lowest ") + metric() +
                             (some_lose_more_jobs() ? " of those that lose the fewest jobs" : "");
    if (top.leads.empty() && top.ties.empty() && top.wins.empty()) {
      return {fmt::format("No {} wins on {}", comparison_.along.name, metric()),
              comparison_.metric.better == "neither" ? "Neither more nor less of it is better."
                                                     : "Each is saturated, or has no value for it."};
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
    std::map<const ComparedScenario*, Meeting> narrowed;
    for (const Standing& standing : standings) {
      if (!standing.shared_wins.empty()) contenders.push_back(standing.label);
      for (const Meeting& meeting : standing.shared_wins) narrowed.emplace(meeting.scenario, meeting);
    }
    if (contenders.empty() || contenders.size() > std::min(most_named, (standings.size() + 1) / 2)) {
      return {fmt::format("No {} clearly has the {}", comparison_.along.name, best),
              fmt::format("{} could be the best{}, but so could another.", named(top.label), where(top.ties))};
    }
    Meetings some;
    some.reserve(narrowed.size());
    for (const auto& entry : narrowed) some.push_back(entry.second);
    return {fmt::format("{} has the {}{}", named(in_prose(contenders, "or")), best, where(some)),
            "These runs cannot tell which."};
  }

  /// What qualifies the wins of `top`.
  std::string other_winners(const std::vector<Standing>& standings, const Standing& top) const {
    std::vector<std::string> rest;
    if (!top.ties.empty()) rest.push_back(fmt::format("It is tied for best{}.", where(top.ties)));
    if (const auto close = top.verdicts.find({Verdict::equivalent, comparison_.baseline});
        close != top.verdicts.end()) {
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
    if (contrast.scale == Scale::ratio) {
      constexpr double least_ratio = 0.001;  // Less would round to a fall of 100%.
      return change < least_ratio ? "over 99.9%" : readable(std::abs(change - 1), "share");
    }
    return readable(std::abs(change), is_share(comparison_.metric) ? "points" : comparison_.metric.units);
  }

  /// By how much the sides differ from the baseline; ratios come first, as they cannot be ranked with differences.
  std::string by_how_much(Meetings some) const {
    const bool is_whole = some.size() == 1;
    const auto has_no_figure = [](const Meeting& meeting) { return std::isnan(meeting.side->contrast.change.value); };
    const bool some_saturate = std::erase_if(some, has_no_figure) > 0;
    if (some.empty()) return ", where the baseline is saturated.";
    const auto is_ratio = [](const Meeting& meeting) { return meeting.side->contrast.scale == Scale::ratio; };
    const bool some_lack_ratio = std::ranges::any_of(some, is_ratio) && std::erase_if(some, std::not_fn(is_ratio)) > 0;
    std::vector<std::string> limits;
    if (some_saturate) limits.push_back(named(some.front().baseline()) + " keeps up");
    if (some_lack_ratio) limits.emplace_back("no run is at zero");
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
    const std::string subject = (limits.empty() ? "" : fmt::format("where {}, ", in_prose(limits))) + metric();
    const std::string_view direction = is_lower ? "lower" : "higher";
    if (some.size() == 1) {
      return fmt::format(": {} is {} {}{} ({}).", subject, largest, direction, is_whole ? "" : at(*most.scenario),
                         interval);
    }
    const std::string smallest = amount(contrast, least.side->contrast.change.value);
    return fmt::format(": {} is {}{} {}, most{} ({}).", subject, smallest == largest ? "" : smallest + " to ", largest,
                       direction, at(*most.scenario), interval);
  }

  /// ", but worse on wait_max (up to 3.3x) in all 9 scenarios", of meetings with one verdict.
  std::string caveats(const Meetings& some) const {
    struct Caveat {
      const GuardChange* largest;
      Meetings meetings;
    };
    const auto rank = [](const GuardChange* change) {
      return std::tuple(change->has_figure, change->contrast.scale == Scale::ratio, change->size());
    };
    std::vector<Caveat> found;
    for (const Meeting& meeting : some) {
      for (const GuardChange& change : meeting.side->caveats()) {
        auto same = std::ranges::find(found, change.metric, [](const Caveat& one) { return one.largest->metric; });
        if (same == found.end()) same = found.insert(same, {&change, {}});
        same->largest = std::ranges::max(same->largest, &change, {}, rank);
        same->meetings.push_back(meeting);
      }
    }
    if (found.empty()) return "";
    std::vector<std::string> items;
    for (const auto& [largest, meetings] : found) {
      const std::string figure = fmt::format(" ({}{})", meetings.size() > 1 ? "up to " : "", largest->figure());
      items.push_back(largest->metric->name + (largest->has_figure ? figure : "") + where(meetings));
    }
    return fmt::format(", but {} on {}", found.front().largest->is_loss ? "worse" : "better",
                       fmt::join(items, "; on "));
  }

  /// What those that could be best give up: against the baseline, or as the baseline against those that it beats.
  std::vector<std::string> winners_losses(const std::vector<Standing>& standings) const {
    constexpr std::size_t most_sentences = 3;
    std::vector<std::string> sentences;
    for (const Standing& standing : standings) {
      for (const auto& [outcome, some] : standing.verdicts) {
        const Verdict verdict = outcome.first;
        const auto involves_best = [&](const Meeting& meeting) {
          const Side& baseline = meeting.scenario->sides[meeting.scenario->baseline];
          return (verdict == Verdict::worse ? baseline : *meeting.side).could_be_best;
        };
        const std::string but = std::ranges::any_of(some, involves_best) ? caveats(some) : "";
        if (but.empty() || sentences.size() == most_sentences) continue;
        const bool differs = verdict == Verdict::better || verdict == Verdict::worse;
        sentences.push_back(fmt::format("{} is {} than {}{}.", named(standing.label),
                                        differs ? name_of(verdict) : "not clearly better", named(outcome.second), but));
      }
    }
    return sentences;
  }

  std::string record(const Standing& standing) const {
    std::vector<std::string> sentences;
    for (const auto& [outcome, some] : standing.verdicts) {
      const Verdict verdict = outcome.first;
      const std::string but = caveats(some);
      if (verdict == Verdict::baseline || (verdict == Verdict::none && but.empty())) continue;
      const std::string baseline = named(outcome.second);
      if (verdict == Verdict::none) {
        sentences.push_back(fmt::format("No verdict against {}{}.", baseline, where(some)));
      } else if (verdict == Verdict::saturated) {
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
      sentences.back().insert(sentences.back().size() - 1, but);
    }
    return fmt::format("{}", fmt::join(sentences, " "));
  }

  const Comparison& comparison_;
};

}  // namespace

Conclusions conclusions_from(const Comparison& comparison) { return Narrator(comparison).conclusions(); }

std::string conclusion_in_brief(const Comparison& comparison) {
  const Conclusions told = conclusions_from(comparison);
  return told.headline + (told.detail.empty() ? "." : ". " + told.detail);
}

}  // namespace farm::analysis
