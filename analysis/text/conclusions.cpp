#include "analysis/text/conclusions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "analysis/statistics/readable.hpp"
#include "analysis/text/phrases.hpp"

namespace farm::analysis {
namespace {

bool tells_a_difference(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::worse || verdict == Verdict::higher ||
         verdict == Verdict::lower;
}

class Narrator {
 public:
  explicit Narrator(const Comparison& comparison)
      : comparison_(comparison),
        phrases_(comparison),
        standings_(standings_in(comparison)),
        leads_(leads_in(comparison)) {
    for (const Standing& standing : standings_) all_.insert(all_.end(), standing.all.begin(), standing.all.end());
  }

  Conclusions conclusions() const {
    const auto is_zero = [](const Meeting& one) { return one.side->mean.value == 0; };
    if (std::ranges::all_of(all_, is_zero)) return {fmt::format("The {} is zero in every run", phrases_.metric())};
    if (!comparison_.compares()) return alone();
    Opening opening = open();
    Conclusions told{std::move(opening.headline)};
    for (const Standing* standing : worth_a_claim(opening.labels)) add_claim(*standing, opening.sentences, told.prices);
    const auto is_short = [&](const ComparedScenario& scenario) { return scenario.sides.size() < standings_.size(); };
    if (std::ranges::any_of(comparison_.scenarios, is_short)) {
      opening.sentences.push_back(fmt::format("Not every {} ran in every scenario.", comparison_.along.name));
    }
    told.detail = fmt::format("{}", fmt::join(opening.sentences, " "));
    for (const Standing& standing : standings_) {
      told.entries.push_back({standing.label, phrases_.means(standing.all), record(standing)});
    }
    return told;
  }

 private:
  static constexpr std::size_t most_named = 3;

  struct Opening {
    std::string headline;
    std::vector<std::string> labels = {};  ///< Those that it speaks for.
    std::vector<std::string> sentences = {};
  };

  std::string listed(const std::vector<std::string>& labels, std::string_view joint = "and") const {
    return phrases_.named(in_prose(labels, most_named + 1, joint));
  }

  /// "lowest mean wait". A side that is saturated or loses more jobs cannot win, although its figure may be the best.
  std::string best() const {
    const auto loses_jobs = [](const Meeting& one) {
      return one.side->obstacle == Obstacle::different_jobs || one.side->obstacle == Obstacle::more_kills ||
             one.side->obstacle == Obstacle::fewer_kills;
    };
    const auto has_figure_though_saturated = [](const Meeting& one) {
      return one.side->cell->saturated && !std::isnan(one.side->mean.value);
    };
    std::vector<std::string> limits;
    if (std::ranges::any_of(all_, has_figure_though_saturated)) limits.emplace_back("keep up");
    if (std::ranges::any_of(all_, loses_jobs)) limits.emplace_back("lose the fewest jobs");
    return (comparison_.metric.better == "higher" ? "highest " : "lowest ") + phrases_.metric() +
           (limits.empty() ? "" : " of those that " + in_prose(limits, 2));
  }

  std::string range() const { return fmt::format("The {} is {}", phrases_.metric(), phrases_.means(all_)); }

  Conclusions alone() const {
    if (phrases_.means(all_).empty()) {
      return {fmt::format("No scenario gives a {}", phrases_.metric()), "The notes below say why."};
    }
    return {range(), fmt::format("No scenario has a second {} to set against {}.", comparison_.along.name,
                                 standings_.front().label)};
  }

  /// The strongest true claim: one winner, a few that share the lead, some that beat the baseline, or none.
  Opening open() const {
    if (leads_.empty()) return without_evidence();
    const auto wins = std::ranges::find_if(leads_, [](const Lead& lead) { return lead.labels.size() == 1; });
    if (wins != leads_.end() && 2 * wins->meetings.size() >= comparison_.scenarios.size()) {
      return {fmt::format("{} has the {}{}", listed(wins->labels), best(), phrases_.where(wins->meetings)),
              wins->labels, who_leads(&*wins)};
    }
    std::vector<std::string> leaders;
    Meetings narrowed;
    for (const Lead& lead : leads_) {
      if (lead.rules_out_none) continue;
      narrowed.insert(narrowed.end(), lead.meetings.begin(), lead.meetings.end());
      for (const std::string& label : lead.labels) {
        if (leaders.size() <= most_named && std::ranges::count(leaders, label) == 0) leaders.push_back(label);
      }
    }
    if (leaders.empty() || leaders.size() > most_named || leaders.size() == standings_.size()) return no_leader();
    return {fmt::format("{} has the {}{}", listed(leaders, "or"), best(), phrases_.where(narrowed)), leaders,
            who_leads(leaders.size() == 1 ? &*wins : nullptr)};
  }

  Opening without_evidence() const {
    if (!has_direction(comparison_.metric) && !phrases_.means(all_).empty()) {
      return {range(), {}, {"Neither more nor less of it is better."}};
    }
    const Standing& top =
        *std::ranges::max_element(standings_, {}, [](const Standing& one) { return one.leads.size(); });
    if (top.leads.empty()) {
      return {fmt::format("No {} wins on {}", comparison_.along.name, phrases_.metric()),
              {},
              {"Each is saturated, or has no value for it."}};
    }
    return {"Too few replications for a verdict",
            {top.label},
            {fmt::format("In these runs {} has the {}{}, which may be chance.", phrases_.named(top.label), best(),
                         phrases_.where(top.leads))}};
  }

  /// Names those that beat the baseline most often, if any do.
  Opening no_leader() const {
    const std::string baseline = phrases_.named(comparison_.baseline);
    const auto in_same_scenario = [](const Meeting& one, const Meeting& other) {
      return one.scenario == other.scenario;
    };
    Meetings most;
    std::vector<std::string> labels;
    for (const Standing& standing : standings_) {
      const auto gains = standing.verdicts.find({Verdict::better, comparison_.baseline});
      if (gains == standing.verdicts.end()) continue;
      if (gains->second.size() > most.size()) {
        most = gains->second;
        labels.clear();
      }
      if (std::ranges::equal(gains->second, most, in_same_scenario)) labels.push_back(standing.label);
    }
    return {labels.empty()
                ? fmt::format("No {} clearly beats {} on {}", comparison_.along.name, baseline, phrases_.metric())
                : fmt::format("{} {} {} on {}{}", listed(labels), labels.size() == 1 ? "beats" : "beat", baseline,
                              phrases_.metric(), phrases_.where(most)),
            labels, who_leads(nullptr)};
  }

  /// Who wins or ties where, but for what the headline has told.
  std::vector<std::string> who_leads(const Lead* told) const {
    std::vector<std::string> sentences;
    std::size_t untold = 0;
    for (const Lead& lead : leads_) {
      if (&lead == told) continue;
      const std::string where = phrases_.where(lead.meetings);
      if (sentences.size() == most_named) {
        untold += lead.meetings.size();
      } else if (lead.rules_out_none && lead.labels.size() > 2) {
        sentences.push_back(fmt::format("All {} tie{}.", lead.labels.size(), where));
      } else if (lead.labels.size() > most_named + 1) {
        sentences.push_back(
            fmt::format("The lead is shared by {} of the {}{}.", lead.labels.size(), standings_.size(), where));
      } else {
        const std::string_view verb = lead.labels.size() == 1 ? "is best" : "tie for best";
        sentences.push_back(fmt::format("{} {}{}.", listed(lead.labels), verb, where));
      }
    }
    if (untold > 0) sentences.push_back(fmt::format("The lead differs again in {}.", counted(untold, "scenario")));
    if (std::ranges::any_of(leads_, [](const Lead& lead) { return lead.labels.size() > 1; })) {
      sentences.emplace_back("In a tie, these runs cannot tell which is best.");
    }
    return sentences;
  }

  /// Those that the headline names, or if that is only the baseline or nobody, the baseline's closest rival. Any that
  /// beat the baseline come first.
  std::vector<const Standing*> worth_a_claim(const std::vector<std::string>& labels) const {
    constexpr std::size_t most_claims = 2;
    std::vector<const Standing*> chosen;
    for (const std::string& label : labels) {
      if (label != comparison_.baseline) chosen.push_back(&*std::ranges::find(standings_, label, &Standing::label));
    }
    std::stable_partition(chosen.begin(), chosen.end(), [&](const Standing* one) {
      return one->verdicts.contains({Verdict::better, comparison_.baseline});
    });
    chosen.resize(std::min(chosen.size(), most_claims));
    if (!chosen.empty()) return chosen;
    std::map<std::string_view, int> times_closest;
    for (const ComparedScenario& scenario : comparison_.scenarios) {
      const auto is_rival = [&](const Side& side) { return side.label != comparison_.baseline; };
      if (const Side* rival = best_side(comparison_, scenario, is_rival)) ++times_closest[rival->label];
    }
    if (times_closest.empty()) return {};
    return {&*std::ranges::max_element(standings_, {}, [&](const Standing& one) { return times_closest[one.label]; })};
  }

  /// "better than fifo in both scenarios".
  std::string relation(Verdict verdict, const Meetings& some) const {
    if (verdict == Verdict::saturated) return "saturated" + phrases_.where(some);
    const std::string baseline = phrases_.named(some.front().baseline().label) + phrases_.where(some);
    if (verdict == Verdict::equivalent) return fmt::format("within {:.3g}% of {}", 100 * comparison_.margin, baseline);
    if (verdict == Verdict::undecided) return "not clearly different from " + baseline;
    if (verdict == Verdict::none) return "without a verdict against " + baseline;
    return fmt::format("{} than {}", name_of(verdict), baseline);
  }

  /// A side's first verdict, in the order of `Verdict`, with its amounts and its price.
  void add_claim(const Standing& standing, std::vector<std::string>& sentences,
                 std::vector<std::string>& prices) const {
    constexpr std::size_t most_prices = 2;
    const auto first = std::ranges::find_if(standing.verdicts,
                                            [](const auto& entry) { return entry.first.first != Verdict::baseline; });
    if (first == standing.verdicts.end()) return;
    const Verdict verdict = first->first.first;
    const Meetings& some = first->second;
    sentences.push_back(fmt::format("{} is {}{}{}{}.", phrases_.named(standing.label), relation(verdict, some),
                                    tells_a_difference(verdict) ? phrases_.by_how_much(some) : "",
                                    phrases_.example(some), phrases_.caveats(some, most_prices)));
    const std::vector<Caveat> caveats = caveats_in(some);
    for (const Caveat& caveat : std::span(caveats).first(std::min(caveats.size(), most_prices))) {
      const std::string& name = caveat.largest->metric->name;
      if (std::ranges::count(prices, name) == 0) prices.push_back(name);
    }
  }

  /// Every verdict of a side.
  std::string record(const Standing& standing) const {
    std::vector<std::string> sentences;
    for (const auto& [outcome, some] : standing.verdicts) {
      const Verdict verdict = outcome.first;
      if (verdict == Verdict::baseline) {
        sentences.push_back(
            fmt::format("The baseline{}.", some.size() < standing.all.size() ? phrases_.where(some) : ""));
        continue;
      }
      std::string& sentence = sentences.emplace_back(fmt::format(
          "{}{}{}.", relation(verdict, some), tells_a_difference(verdict) ? phrases_.change_in_full(some) : "",
          phrases_.caveats(some, std::numeric_limits<std::size_t>::max())));
      sentence.front() = static_cast<char>(sentence.front() - 'a' + 'A');
    }
    return fmt::format("{}", fmt::join(sentences, " "));
  }

  const Comparison& comparison_;
  Phrases phrases_;
  std::vector<Standing> standings_;
  std::vector<Lead> leads_;
  Meetings all_;
};

}  // namespace

Conclusions conclusions_from(const Comparison& comparison) { return Narrator(comparison).conclusions(); }

std::string conclusion_in_brief(const Comparison& comparison) {
  const Conclusions told = conclusions_from(comparison);
  return told.headline + (told.detail.empty() ? "." : ". " + told.detail);
}

}  // namespace farm::analysis
