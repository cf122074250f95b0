#include "analysis/text/standings.hpp"

#include <algorithm>
#include <functional>

namespace farm::analysis {

std::vector<Standing> standings_in(const Comparison& comparison) {
  std::vector<Standing> standings;
  std::map<std::string, std::size_t> places;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    const Side* leader = leader_of(comparison, scenario);
    for (const Side& side : scenario.sides) {
      const auto [place, is_new] = places.try_emplace(side.label, standings.size());
      if (is_new) standings.push_back({.label = side.label});
      Standing& standing = standings[place->second];
      const Meeting meeting{&scenario, &side};
      const std::string baseline = side.verdict == Verdict::saturated ? "" : meeting.baseline().label;
      standing.all.push_back(meeting);
      standing.verdicts[{side.verdict, baseline}].push_back(meeting);
      if (&side == leader) standing.leads.push_back(meeting);
    }
  }
  return standings;
}

std::vector<Lead> leads_in(const Comparison& comparison) {
  std::vector<Lead> leads;
  std::map<std::pair<std::vector<std::string>, bool>, std::size_t> places;
  for (const ComparedScenario& scenario : comparison.scenarios) {
    Lead lead;
    for (const Side& side : scenario.sides) {
      if (side.could_be_best) lead.labels.push_back(side.label);
    }
    if (lead.labels.empty()) continue;
    lead.rules_out_none = lead.labels.size() == scenario.sides.size();
    const auto [place, is_new] = places.try_emplace({lead.labels, lead.rules_out_none}, leads.size());
    if (is_new) leads.push_back(std::move(lead));
    leads[place->second].meetings.push_back({&scenario, &*std::ranges::find_if(scenario.sides, &Side::could_be_best)});
  }
  std::ranges::stable_sort(leads, std::greater<>(), [](const Lead& lead) { return lead.meetings.size(); });
  return leads;
}

}  // namespace farm::analysis
