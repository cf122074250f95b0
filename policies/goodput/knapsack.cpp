#include "policies/goodput/knapsack.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace farm::policies {
namespace {

constexpr int no_offer = -1;
constexpr double least_price = 1e-9;

}  // namespace

void Knapsack::reset(std::span<const int> capacity) {
  capacity_.assign(capacity.begin(), capacity.end());
  prices_.resize(capacity.size(), 0.01);
  offers_.clear();
  firsts_.clear();
}

void Knapsack::add_job(double cost_of_nothing) {
  firsts_.push_back(static_cast<int>(offers_.size()));
  offers_.push_back({.cost = cost_of_nothing});
}

void Knapsack::solve() {
  taken_.resize(firsts_.size());
  best_priced_.resize(firsts_.size());
  firsts_.push_back(static_cast<int>(offers_.size()));
  find_prices();
  // Prices that must move together stall. A fresh search gets them going again.
  const auto is_far_off = [&] {
    for (std::size_t pool = 0; pool < room_.size(); ++pool) {
      if (std::abs(room_[pool]) * 10 > capacity_[pool] && prices_[pool] > least_price) return true;
    }
    return false;
  };
  for (int search = 0; search < 3 && !is_small() && is_far_off(); ++search) find_prices();
  take_steps(&Knapsack::best_cut);
  take_steps(&Knapsack::best_growth);
  if (is_small()) improve_to_optimum();
}

void Knapsack::take(int job, int offer) {
  room_[taken(job).pool] += taken(job).gpus;
  taken_[job] = offer;
  room_[taken(job).pool] -= taken(job).gpus;
}

void Knapsack::take_best_priced() {
  room_.assign(capacity_.begin(), capacity_.end());
  for (int job = 0; job < job_count(); ++job) {
    int best = firsts_[job];
    double least = offers_[best].cost;
    for (int offer = best + 1; offer < firsts_[job + 1]; ++offer) {
      const double cost = priced(offers_[offer]);
      best = cost < least ? offer : best;
      least = std::min(cost, least);
    }
    taken_[job] = best;
    best_priced_[job] = least;
    room_[offers_[best].pool] -= offers_[best].gpus;
  }
}

// Each price moves by a factor that grows while the pool stays too full or too empty, and shrinks once it has been
// both.
void Knapsack::find_prices() {
  constexpr int most_passes = 40;
  constexpr double first_move = 0.02;
  constexpr double finest_move = 0.004;
  std::vector<double> moves(prices_.size());
  for (int pass = 1;; ++pass) {
    take_best_priced();
    bool is_settled = true;
    for (std::size_t pool = 0; pool < prices_.size(); ++pool) {
      const bool is_clear = room_[pool] >= 0 && (room_[pool] * 200 <= capacity_[pool] || prices_[pool] <= least_price);
      if (is_clear) continue;
      double& move = moves[pool];
      const double direction = room_[pool] < 0 ? 1 : -1;
      move = move == 0 ? direction * first_move : std::clamp(move * (move * direction > 0 ? 1.6 : -0.4), -3.0, 3.0);
      is_settled = is_settled && std::abs(move) < finest_move;
    }
    if (is_settled || pass == most_passes) return;
    for (std::size_t pool = 0; pool < prices_.size(); ++pool) {
      if (moves[pool] * static_cast<double>(room_[pool]) >= 0) continue;
      prices_[pool] = std::max(prices_[pool] * std::exp(moves[pool]), least_price);
    }
  }
}

/// The least loss for each GPU that the job frees in a pool that is too full.
Knapsack::Step Knapsack::best_cut(int job) const {
  const Offer& held = taken(job);
  Step best{-std::numeric_limits<double>::infinity(), job, no_offer};
  if (held.gpus == 0 || room_[held.pool] >= 0) return best;
  for (int place = firsts_[job]; place < firsts_[job + 1]; ++place) {
    const Offer& offer = offers_[place];
    const bool stays = offer.pool == held.pool || offer.gpus == 0;
    const int freed = stays ? held.gpus - offer.gpus : held.gpus;
    if (freed <= 0 || (!stays && offer.gpus > room_[offer.pool])) continue;
    const double loss = (stays ? offer.cost : priced(offer)) - held.cost;
    best = std::max(best, Step{-loss / freed, job, place});
  }
  return best;
}

/// The most gain for each free GPU that the job takes.
Knapsack::Step Knapsack::best_growth(int job) const {
  const Offer& held = taken(job);
  Step best{-std::numeric_limits<double>::infinity(), job, no_offer};
  for (int place = firsts_[job]; place < firsts_[job + 1]; ++place) {
    const Offer& offer = offers_[place];
    const int added = offer.pool == held.pool ? offer.gpus - held.gpus : offer.gpus;
    if (offer.cost >= held.cost || added > room_[offer.pool]) continue;
    best = std::max(best, Step{(held.cost - offer.cost) / std::max(added, 1), job, place});
  }
  return best;
}

void Knapsack::take_steps(Step (Knapsack::*best_step)(int) const) {
  steps_.clear();
  const auto add = [&](const Step& step) {
    if (step.offer == no_offer) return;
    steps_.push_back(step);
    std::push_heap(steps_.begin(), steps_.end());
  };
  for (int job = 0; job < job_count(); ++job) add((this->*best_step)(job));
  while (!steps_.empty()) {
    std::pop_heap(steps_.begin(), steps_.end());
    const Step planned = steps_.back();
    steps_.pop_back();
    // Other jobs' steps may have taken its room.
    Step step = (this->*best_step)(planned.job);
    if (step.offer == planned.offer) {
      take(step.job, step.offer);
      step = (this->*best_step)(step.job);
    }
    add(step);
  }
}

bool Knapsack::is_small() const {
  double states = 1;
  for (const int gpus : capacity_) states *= gpus + 1;
  return states <= most_exact_states && std::accumulate(capacity_.begin(), capacity_.end(), 0) <= most_exact_gpus;
}

// Any solution costs a constant, plus its offers' excess over the best priced ones, plus the price of the GPUs left
// over. So a state whose excess alone reaches that sum for the solution in hand leads to no better one.
void Knapsack::improve_to_optimum() {
  double gap = -1e-10;
  for (int job = 0; job < job_count(); ++job) gap += priced(taken(job)) - best_priced_[job];
  digit_values_.assign(1, 1);
  for (std::size_t pool = 0; pool < capacity_.size(); ++pool) {
    gap += prices_[pool] * static_cast<double>(room_[pool]);
    digit_values_.push_back(digit_values_.back() * (capacity_[pool] + 1));
  }
  if (gap <= 0) return;
  state_places_.resize(digit_values_.back());
  states_.assign(1, {});
  std::size_t first = 0;
  for (int job = 0; job < job_count(); ++job) {
    const std::size_t next = states_.size();
    extend_states(first, job, gap);
    first = next;
  }
  std::size_t best = 0;
  for (std::size_t place = first; place < states_.size(); ++place) {
    double total = states_[place].excess;
    for (std::size_t pool = 0; pool < capacity_.size(); ++pool) {
      total += prices_[pool] * (capacity_[pool] - states_[place].used / digit_values_[pool] % (capacity_[pool] + 1));
    }
    if (total >= gap) continue;
    gap = total;
    best = place;
  }
  for (int job = job_count(); best != 0; best = states_[best].parent) taken_[--job] = states_[best].offer;
}

void Knapsack::extend_states(std::size_t first, int job, double gap) {
  const auto end = static_cast<std::int32_t>(states_.size());
  for (int place = firsts_[job]; place < firsts_[job + 1]; ++place) {
    const Offer& offer = offers_[place];
    const double added = priced(offer) - best_priced_[job];
    if (added >= gap) continue;
    const std::int32_t growth = offer.gpus * digit_values_[offer.pool];
    const std::int32_t next_digit = digit_values_[offer.pool + 1];
    for (auto parent = static_cast<std::int32_t>(first); parent < end; ++parent) {
      const State state{states_[parent].used + growth, parent, place, states_[parent].excess + added};
      if (state.excess >= gap || states_[parent].used % next_digit + growth >= next_digit) continue;
      std::int32_t& known = state_places_[state.used];
      if (known < end || known >= std::ssize(states_) || states_[known].used != state.used) {
        known = static_cast<std::int32_t>(states_.size());
        states_.push_back(state);
      } else if (state.excess < states_[known].excess) {
        states_[known] = state;
      }
    }
  }
}

}  // namespace farm::policies
