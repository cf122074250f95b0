#include "experiments/fit/owner_fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "experiments/spec/document/yaml.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

using analysis::DurationLaw;
using analysis::HiddenState;
using analysis::SemiMarkovModel;
using grid::GpuUse;

struct Symbol {
  std::string_view name;
  std::string_view keys;
};

/// What a sample can show. A busy GPU is of no use whatever the CPU does, and so is one symbol.
constexpr auto symbols = std::to_array<Symbol>({{"idle", "cpu: idle, gpu: idle"},
                                                {"partly-idle", "cpu: busy, gpu: idle"},
                                                {"drawing", "cpu: busy, gpu: drawing"},
                                                {"busy", "cpu: busy, gpu: busy"},
                                                {"powered-off", "gpu: \"off\""}});

int symbol_of(const grid::Activity& activity) {
  return activity.gpu == GpuUse::idle ? static_cast<int>(activity.cpu_busy) : 1 + static_cast<int>(activity.gpu);
}

/// Means over time of what the symbols leave out.
struct Details {
  double drawing_time = 0;
  double frame_time = 0;
  std::array<double, symbols.size()> memory_time{};
  std::array<double, symbols.size()> memory{};

  void add(const grid::Habits& host) {
    for (std::size_t state = 0; state < host.activities.size(); ++state) {
      const grid::Activity& activity = host.activities[state];
      const double time = host.time_shares[state];
      if (activity.gpu == GpuUse::drawing) drawing_time += time;
      frame_time += time * to_seconds(activity.frame_time);
      if (activity.free_memory == unlimited) continue;
      memory_time[symbol_of(activity)] += time;
      memory[symbol_of(activity)] += time * static_cast<double>(activity.free_memory);
    }
  }

  std::string keys(int symbol) const {
    std::string text(symbols[symbol].keys);
    if (symbols[symbol].name == "drawing" && drawing_time > 0) {
      text += fmt::format(", frame_time: {:.4g}s", frame_time / drawing_time);
    }
    if (memory_time[symbol] > 0) text += fmt::format(", free_memory: {:.0f}MiB", memory[symbol] / memory_time[symbol]);
    return text;
  }
};

analysis::SymbolRuns runs_of(const grid::Habits& host, SimTime period) {
  analysis::SymbolRuns runs;
  std::int64_t taken = 0;
  for (const auto& [state, end] : host.log) {
    const std::int64_t upto = std::max<std::int64_t>(1, (end + period / 2) / period);
    if (upto == taken) continue;
    const int symbol = symbol_of(host.activities[state]);
    if (runs.empty() || runs.back().symbol != symbol) runs.push_back({symbol});
    runs.back().length += upto - std::exchange(taken, upto);
  }
  return runs;
}

std::vector<std::string> state_names(const SemiMarkovModel& model) {
  std::array<int, symbols.size()> uses{};
  std::vector<std::string> names;
  for (const HiddenState& state : model.states) {
    const int use = ++uses[state.symbol];
    names.push_back(fmt::format("{}{}", symbols[state.symbol].name, use > 1 ? fmt::format("-{}", use) : ""));
  }
  return names;
}

std::string length_keys(const HiddenState& state, double period) {
  const DurationLaw& law = state.law;
  const double scale = std::min(law.scale * period, to_seconds(longest_time) / 10);
  switch (law.family) {
    case DurationLaw::Family::lognormal:
      return fmt::format("length: {{lognormal: {{median: {:.5g}s, sigma: {:.3g}}}}}", scale, law.shape);
    case DurationLaw::Family::weibull:
      return fmt::format("length: {{weibull: {{scale: {:.5g}s, shape: {:.3g}}}}}", scale, law.shape);
    case DurationLaw::Family::pareto:
      return fmt::format("length: {{pareto: {{minimum: {:.5g}s, shape: {:.4g}}}}}, longest: {:.5g}s", scale, law.shape,
                         analysis::power_law_end(law, state.evidence.visits) * period);
    case DurationLaw::Family::exponential: break;
  }
  return fmt::format("length: {{exponential: {:.5g}s}}", scale);
}

std::string states_text(const SemiMarkovModel& model, const Details& details, double period, std::string_view indent) {
  constexpr double least_chance = 1e-6;
  const std::vector<std::string> names = state_names(model);
  std::string text;
  for (std::size_t place = 0; place < names.size(); ++place) {
    const HiddenState& state = model.states[place];
    std::vector<std::string> moves;
    for (std::size_t next = 0; next < names.size(); ++next) {
      if (state.next[next] >= least_chance) moves.push_back(fmt::format("{}: {:.4g}", names[next], state.next[next]));
    }
    if (moves.empty()) moves.push_back(names[place] + ": 1");
    text += fmt::format("{}{}: {{{}, {}, next: {{{}}}}}\n", indent, names[place], details.keys(state.symbol),
                        length_keys(state, period), fmt::join(moves, ", "));
  }
  return text;
}

std::string hosts_text(const ActivityLog& log, const analysis::OwnerEstimate& estimate) {
  std::string text = "hosts:\n";
  for (std::size_t host = 0; host < log.hosts.size(); ++host) {
    Details own;
    own.add(log.hosts[host]);
    text += fmt::format("  {}:\n{}", flow_text(Value().as_text(log.names[host])),
                        states_text(estimate.hosts[host], own, to_seconds(log.period), "    "));
  }
  return text;
}

std::vector<FittedState> describe_states(const SemiMarkovModel& model, double period) {
  const std::vector<std::string> names = state_names(model);
  double samples = 0;
  for (const HiddenState& state : model.states) samples += state.evidence.visits.samples;
  std::vector<FittedState> states;
  for (const HiddenState& state : model.states) {
    const analysis::Visits& visits = state.evidence.visits;
    states.push_back({.name = names[states.size()],
                      .length = length_keys(state, period),
                      .visits = visits.count,
                      .time_share = visits.samples / samples,
                      .mean_seconds = visits.samples / std::max(visits.count, 1.0) * period,
                      .noise = 1 - state.shows[state.symbol]});
  }
  return states;
}

void note_thin_evidence(const ActivityLog& log, const std::vector<analysis::SymbolRuns>& hosts, OwnerFit& fit) {
  constexpr double fewest_visits = 10;
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    if (hosts[host].size() > 1) continue;
    fit.notes.push_back(fmt::format("host {} never changes state, so its model is always {}",
                                    in_quotes(log.names[host]), symbols[hosts[host].front().symbol].name));
  }
  for (const FittedState& state : fit.states) {
    if (state.visits >= fewest_visits || fit.states.size() == 1) continue;
    fit.notes.push_back(fmt::format("the state {} ends under {} times in the log, so its length is a rough guess",
                                    state.name, fewest_visits));
  }
}

void note_noise(OwnerFit& fit) {
  constexpr double worth_telling = 1e-3;
  const auto is_noisy = [](const FittedState& state) { return state.noise >= worth_telling; };
  if (std::ranges::none_of(fit.states, is_noisy)) return;
  fit.notes.emplace_back(
      "stray samples were taken as noise; if they are real, the model overstates the gaps, and a "
      "replay of the log (grid.owners.log) will give less");
}

}  // namespace

OwnerFit fit_owners(const ActivityLog& log) {
  std::vector<analysis::SymbolRuns> hosts;
  Details of_all;
  for (const grid::Habits& host : log.hosts) {
    hosts.push_back(runs_of(host, log.period));
    of_all.add(host);
  }
  const analysis::OwnerEstimate estimate = analysis::estimate_owners(hosts, symbols.size());
  const double period = to_seconds(log.period);
  OwnerFit fit{.model_text = fmt::format("# Desktop owners, fitted to samples {:.3g} s apart.\nstates:\n{}", period,
                                         states_text(estimate.pooled, of_all, period, "  ")),
               .states = describe_states(estimate.pooled, period),
               .held_out = estimate.held_out};
  if (const std::string each = hosts_text(log, estimate); fit.model_text.size() + each.size() <= most_spec_bytes) {
    fit.model_text += each;
  } else {
    fit.notes.push_back(fmt::format("a model for each host would pass the limit of {} MiB, so they all share one",
                                    most_spec_bytes >> 20));
  }
  note_thin_evidence(log, hosts, fit);
  note_noise(fit);
  return fit;
}

}  // namespace farm::experiments
