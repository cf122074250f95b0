#include "engine/effects/grid/owner.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/workload/distributions/require.hpp"

namespace farm::grid {
namespace {

std::vector<Band> capped_bands(Distribution distribution, SimTime longest, const std::string& key) {
  auto* pareto = std::get_if<Pareto>(&distribution);
  if (pareto != nullptr && longest != never) pareto->maximum = std::min(pareto->maximum, to_seconds(longest_time));
  check_distribution(distribution, key);
  const double cap = to_seconds(longest);
  std::vector<Band> bands;
  double weight_at_cap = 0;
  for (const auto& [weight, low, high] : bands_of(distribution)) {
    const double below = high <= cap ? 1 : low >= cap ? 0 : (cap - low) / (high - low);
    bands.push_back({weight * below, low, std::min(high, cap)});
    weight_at_cap += weight * (1 - below);
  }
  bands.push_back({weight_at_cap, cap, cap});
  return bands;
}

/// The long-run share of visits to each state, from an even start. Staying put half of the time breaks any cycle.
std::vector<double> visit_shares(const std::vector<Habits::Law>& laws) {
  constexpr int squarings = 40;
  const int count = static_cast<int>(laws.size());
  std::vector<std::vector<double>> moves(count, std::vector<double>(count));
  for (int from = 0; from < count; ++from) {
    for (int to = 0; to < count; ++to) moves[from][to] = (laws[from].next.share_of(to) + (from == to ? 1 : 0)) / 2;
  }
  const auto step = [&](const std::vector<double>& shares) {
    std::vector<double> after(count);
    for (int from = 0; from < count; ++from) {
      for (int to = 0; to < count; ++to) after[to] += shares[from] * moves[from][to];
    }
    const double total = std::accumulate(after.begin(), after.end(), 0.0);
    for (double& share : after) share /= total;
    return after;
  };
  for (int round = 0; round < squarings; ++round) {
    auto squared = moves;
    for (std::vector<double>& row : squared) row = step(row);
    moves = std::move(squared);
  }
  return step(std::vector<double>(count, 1));
}

void scale_to_sum_of_one(std::vector<double>& shares) {
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
}

}  // namespace

Length::Length(Distribution distribution, SimTime longest, const std::string& key)
    : plain_(capped_bands(std::move(distribution), longest, key)), biased_(plain_), mean_(plain_.mean()) {
  constexpr double shortest_mean = 1e-3;
  require_within(mean_, shortest_mean, to_seconds(longest_time), key, "the mean length in seconds");
}

double Length::survival(double seconds) const {
  double chance = 0;
  for (const auto& [weight, low, high] : plain_.bands()) {
    if (high > seconds) chance += low > seconds ? weight : weight * (high - seconds) / (high - low);
  }
  return chance;
}

Habits Habits::of_model(std::vector<Activity> activities, std::vector<Law> laws) {
  std::vector<double> shares = visit_shares(laws);
  for (std::size_t state = 0; state < laws.size(); ++state) shares[state] *= laws[state].length.mean();
  scale_to_sum_of_one(shares);
  return {.activities = std::move(activities), .laws = std::move(laws), .time_shares = std::move(shares)};
}

Habits Habits::of_log(std::vector<Activity> activities, std::vector<Spell> log) {
  std::vector<double> shares(activities.size());
  SimTime start{};
  for (const Spell& spell : log) shares[spell.state] += to_seconds(spell.end - std::exchange(start, spell.end));
  scale_to_sum_of_one(shares);
  return {.activities = std::move(activities), .log = std::move(log), .time_shares = std::move(shares)};
}

Owner::Owner(const Habits& habits, const PowerCycle* power, Random random, SimTime now, bool from_top)
    : random_(random), habits_(&habits), power_(power) {
  habits.log.empty() ? start_model(now) : start_log(now, from_top);
  if (power != nullptr) start_power(now);
}

void Owner::start_model(SimTime now) {
  double left = random_.uniform();
  while (state_ + 1 < std::ssize(habits_->laws) && (left -= habits_->time_shares[state_]) > 0) ++state_;
  const SimTime length = habits_->laws[state_].length.draw_under_way(random_);
  since_ = now - SimTime{random_.below(length.count())};
  state_end_ = since_ + length;
}

void Owner::start_log(SimTime now, bool from_top) {
  const auto& log = habits_->log;
  const SimTime offset{from_top ? 0 : random_.below(log.back().end.count())};
  spell_ = static_cast<int>(std::ranges::upper_bound(log, offset, {}, &Habits::Spell::end) - log.begin());
  state_ = log[spell_].state;
  state_end_ = now + log[spell_].end - offset;
  since_ = state_end_ - spell_length();
}

void Owner::start_power(SimTime now) {
  is_on_ = random_.uniform() * (power_->uptime.mean() + power_->downtime.mean()) < power_->uptime.mean();
  const SimTime length = (is_on_ ? power_->uptime : power_->downtime).draw_under_way(random_);
  const SimTime switched = now - SimTime{random_.below(length.count())};
  power_end_ = switched + length;
  since_ = std::max(since_, switched);
  if (!is_on_) state_end_ += power_end_ - now;
}

SimTime Owner::spell_length() const {
  return habits_->log[spell_].end - (spell_ > 0 ? habits_->log[spell_ - 1].end : SimTime{});
}

void Owner::advance() {
  since_ = until();
  if (is_on_ && since_ == state_end_) {
    if (habits_->log.empty()) {
      state_ = habits_->laws[state_].next.draw(random_);
      state_end_ += habits_->laws[state_].length.draw(random_);
    } else {
      spell_ = spell_ + 1 == std::ssize(habits_->log) ? 0 : spell_ + 1;
      state_ = habits_->log[spell_].state;
      state_end_ += spell_length();
    }
  }
  if (since_ != power_end_) return;
  is_on_ = !is_on_;
  const SimTime length = (is_on_ ? power_->uptime : power_->downtime).draw(random_);
  power_end_ += length;
  if (!is_on_) state_end_ += length;  // The owner's clock stands still meanwhile.
}

}  // namespace farm::grid
