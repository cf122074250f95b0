#include "analysis/text/phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "analysis/statistics/readable.hpp"
#include "analysis/text/metric_words.hpp"

namespace farm::analysis {
namespace {

std::string from_to(const std::string& least, const std::string& most) {
  return least == most ? most : least + " to " + most;
}

}  // namespace

std::string in_prose(std::vector<std::string> items, std::size_t most, std::string_view joint) {
  if (const std::size_t count = items.size(); count > most) {
    items.resize(most);
    items.back() = fmt::format("{} more", count - most + 1);
  }
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} {} {}", fmt::join(items.begin(), items.end() - 1, ", "), joint, items.back());
}

std::vector<Caveat> caveats_in(const Meetings& some) {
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
  std::ranges::stable_sort(found, std::greater<>(), [](const Caveat& one) { return one.largest->size(); });
  return found;
}

Phrases::Phrases(const Comparison& comparison) : comparison_(comparison), metric_(in_words(comparison.metric)) {}

std::string Phrases::named(const std::string& labels) const {
  const auto is_number = [](const Side& side) { return side.label.find_first_of("0123456789") == 0; };
  const bool has_numbers = std::ranges::any_of(comparison_.scenarios.front().sides, is_number);
  return has_numbers ? comparison_.along.name + " " + labels : labels;
}

std::string Phrases::at(const ComparedScenario& scenario) const {
  std::vector<std::string> values;
  for (std::size_t key = 0; key < scenario.values.size(); ++key) {
    const auto differs = [&](const ComparedScenario& other) { return other.values[key] != scenario.values[key]; };
    if (std::ranges::any_of(comparison_.scenarios, differs)) {
      values.push_back(comparison_.keys[key].name + " " + scenario.values[key]);
    }
  }
  return values.empty() ? "" : fmt::format(" at {}", fmt::join(values, ", "));
}

std::string Phrases::where(const Meetings& some) const {
  constexpr std::size_t most_values = 4;
  const std::size_t all = comparison_.scenarios.size();
  if (some.size() == 1) return at(*some.front().scenario);
  if (some.size() == all) return all == 2 ? " in both scenarios" : " in all " + counted(all, "scenario");
  for (std::size_t key = 0; key < comparison_.keys.size(); ++key) {
    std::set<std::string> seen;
    for (const Meeting& meeting : some) seen.insert(meeting.scenario->values[key]);
    if (seen.size() > most_values) continue;
    std::vector<std::string> values;
    std::size_t scenarios = 0;
    for (const ComparedScenario& scenario : comparison_.scenarios) {
      if (!seen.contains(scenario.values[key])) continue;
      ++scenarios;
      if (std::ranges::count(values, scenario.values[key]) == 0) values.push_back(scenario.values[key]);
    }
    if (scenarios == some.size()) {
      return fmt::format(" at {} {}", comparison_.keys[key].name, in_prose(values, most_values));
    }
  }
  return fmt::format(" in {} of {}", fmt::group_digits(some.size()), counted(all, "scenario"));
}

std::string Phrases::means(const Meetings& some) const {
  std::vector<double> values;
  for (const Meeting& meeting : some) {
    if (!std::isnan(meeting.side->mean.value)) values.push_back(meeting.side->mean.value);
  }
  if (values.empty()) return "";
  const auto [least, most] = std::ranges::minmax(values);
  return from_to(readable(least, comparison_.metric.units), readable(most, comparison_.metric.units));
}

// Ratios come first, as they cannot be ranked with differences.
Phrases::Ranked Phrases::ranked(Meetings some) const {
  std::vector<std::string> limits;
  const std::string baseline = named(some.front().baseline().label);
  const auto has_no_figure = [](const Meeting& meeting) { return std::isnan(meeting.side->contrast.change.value); };
  if (std::erase_if(some, has_no_figure) > 0) limits.push_back(baseline + " keeps up");
  const auto is_ratio = [](const Meeting& meeting) { return meeting.side->contrast.scale == Scale::ratio; };
  if (std::ranges::any_of(some, is_ratio) && std::erase_if(some, std::not_fn(is_ratio)) > 0) {
    limits.emplace_back("no run is at zero");
  }
  std::ranges::stable_sort(some, {}, [](const Meeting& meeting) {
    return std::abs(meeting.side->contrast.change.value - meeting.side->contrast.no_change());
  });
  return {std::move(some), std::move(limits)};
}

std::string Phrases::size_of(const Contrast& contrast, double change) const {
  if (contrast.scale == Scale::ratio) {
    constexpr double least_ratio = 0.001;  // Less would round to a fall of 100%.
    return change < least_ratio ? "over 99.9%" : readable(std::abs(change - 1), "share");
  }
  return readable(std::abs(change), is_share(comparison_.metric) ? "points" : comparison_.metric.units);
}

std::string Phrases::range_of(const Ranked& changes) const {
  const Contrast& least = changes.meetings.front().side->contrast;
  const Contrast& most = changes.meetings.back().side->contrast;
  return from_to(size_of(least, least.change.value), size_of(most, most.change.value));
}

std::string Phrases::example(const Meetings& some) const {
  const Ranked changes = ranked(some);
  if (changes.meetings.empty()) return "";
  const Meeting& most = changes.meetings.back();
  const Contrast& contrast = most.side->contrast;
  return fmt::format(" ({} against {}{})", readable(contrast.mean, comparison_.metric.units),
                     readable(contrast.baseline_mean, comparison_.metric.units),
                     some.size() == 1 ? "" : at(*most.scenario));
}

std::string Phrases::by_how_much(const Meetings& some) const {
  const Ranked changes = ranked(some);
  if (changes.meetings.empty()) return fmt::format(", where {} is saturated", named(some.front().baseline().label));
  return fmt::format("{} by {}{}", where(some).empty() ? "" : ",", range_of(changes),
                     changes.limits.empty() ? "" : " where " + in_prose(changes.limits, 2));
}

std::string Phrases::change_in_full(const Meetings& some) const {
  const Ranked changes = ranked(some);
  if (changes.meetings.empty()) return by_how_much(some);
  const Meeting& most = changes.meetings.back();
  const Contrast& contrast = most.side->contrast;
  const Estimate& change = contrast.change;
  const bool is_lower = change.value < contrast.no_change();
  return fmt::format(": {}{} is {} {}{}{} (95% interval {} to {})",
                     changes.limits.empty() ? "" : fmt::format("where {}, ", in_prose(changes.limits, 2)), metric_,
                     range_of(changes), is_lower ? "lower" : "higher", changes.meetings.size() > 1 ? ", most" : "",
                     some.size() == 1 ? "" : at(*most.scenario), size_of(contrast, is_lower ? change.high : change.low),
                     size_of(contrast, is_lower ? change.low : change.high));
}

std::string Phrases::caveats(const Meetings& some, std::size_t most_named) const {
  const std::vector<Caveat> found = caveats_in(some);
  if (found.empty()) return "";
  // Metrics that speak of the same scenarios share one "where", which is left out if it is the verdict's own.
  using Group = std::pair<std::string, std::vector<std::string>>;
  std::vector<Group> groups;
  const std::size_t count = std::min(found.size(), most_named);
  for (const auto& [largest, meetings] : std::span(found).first(count)) {
    const std::string place = meetings.size() == some.size() ? "" : where(meetings);
    auto group = std::ranges::find(groups, place, &Group::first);
    if (group == groups.end()) group = groups.insert(place.empty() ? groups.begin() : groups.end(), {place, {}});
    const std::string figure = fmt::format(" ({}{})", meetings.size() > 1 ? "up to " : "", largest->figure());
    group->second.push_back(in_words(*largest->metric) + (largest->has_figure ? figure : ""));
  }
  std::vector<std::string> items;
  items.reserve(groups.size() + 1);
  for (const auto& [place, metrics] : groups) items.push_back(in_prose(metrics, count) + place);
  if (found.size() > count) items.push_back(counted(found.size() - count, "other metric"));
  if (items.size() > 1) items.back().insert(0, "and on ");
  for (std::size_t item = 1; item + 1 < items.size(); ++item) items[item].insert(0, "on ");
  return fmt::format(", but {} on {}", found.front().largest->is_loss ? "worse" : "better", fmt::join(items, ", "));
}

}  // namespace farm::analysis
