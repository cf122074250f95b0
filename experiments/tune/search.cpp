#include "experiments/tune/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "engine/model/random.hpp"

namespace farm::experiments {
namespace {

class RacingSearch {
 public:
  using Id = Trials::Id;

  RacingSearch(const Tuning& tuning, Trials& trials, std::uint64_t seed)
      : tuning_(tuning), keys_(tuning.keys()), trials_(trials), random_({seed}, "tune"), all_(tuning.searched()) {}

  Id run() {
    constexpr int smallest_useful_race = 8;
    const int key_count = static_cast<int>(keys_.size());
    const int for_undoing = key_count > 1 ? std::min(key_count * replications(), tuning_.budget() / 5) : 0;
    const auto runs_left = [&] { return tuning_.budget() - for_undoing - trials_.runs_spent(); };
    const int rounds = std::clamp(runs_left() / cost_of_race(smallest_useful_race), 1, std::min(5 + key_count / 2, 10));

    add_finalist(Trials::current);
    for (int round = 0; round < rounds; ++round) {
      const int size = largest_race(runs_left() / (rounds - round));
      const std::vector<Id> field = round == 0 ? spread_out(size) : near_the_best(size, step_in(round, rounds));
      if (trials_.candidate_count() == 0 && trials_.refusal()) throw InputError(*trials_.refusal());
      if (field.empty()) continue;
      race(field);
      trials_.announce(fmt::format("round {}", round + 1), finalists_.front().first);
    }
    return without_idle_changes(finalists_.front().second);
  }

 private:
  int replications() const { return static_cast<int>(all_.size()); }
  int first_heat() const { return std::min(replications(), replications() >= 16 ? 4 : 2); }

  /// At most: runs that a candidate already has are free.
  int cost_of_race(int size) const {
    int cost = 0;
    for (int done = 0, heat = first_heat(); done < replications(); size = (size + 1) / 2) {
      cost += size * (heat - done);
      done = std::exchange(heat, std::min(2 * heat, replications()));
    }
    return cost;
  }

  int largest_race(int runs) const {
    int size = 0;
    while (cost_of_race(size + 1) <= runs) ++size;
    return size;
  }

  /// The standard deviation of a move, as a share of the range.
  static double step_in(int round, int rounds) {
    constexpr double first = 0.25;
    constexpr double last = 0.04;
    return first * std::pow(last / first, (round - 1.0) / std::max(rounds - 2, 2));
  }

  /// Up to `size` distinct candidates that have not yet finished a race.
  template <class Draw>
  std::vector<Id> draw_field(int size, Draw draw) {
    constexpr int tries_each = 10;
    std::set<Id> taken;
    for (const auto& finalist : finalists_) taken.insert(finalist.second);
    std::vector<Id> field;
    for (int attempt = 0; attempt < tries_each * size && std::ssize(field) < size; ++attempt) {
      const std::optional<Id> id = trials_.candidate_at(draw(attempt));
      if (id && taken.insert(*id).second) field.push_back(*id);
    }
    return field;
  }

  /// The point nearest to the spec as it stands, and then Latin hypercubes.
  std::vector<Id> spread_out(int size) {
    std::vector<std::vector<int>> strata(keys_.size(), std::vector<int>(size));
    return draw_field(size, [&](int attempt) {
      Point point;
      for (std::size_t key = 0; key < keys_.size(); ++key) {
        if (attempt % size == 0) {
          std::iota(strata[key].begin(), strata[key].end(), 0);
          random_.shuffle(std::span(strata[key]));
        }
        const double drawn = (strata[key][attempt % size] + random_.uniform()) / size;
        point.push_back(attempt == 0 ? keys_[key].current_position().value_or(drawn) : drawn);
      }
      return point;
    });
  }

  /// If the neighbours of the best run out, as they do among listed values, the rest come from anywhere.
  std::vector<Id> near_the_best(int size, double step) {
    constexpr std::size_t most_parents = 4;
    std::vector<Point> parents;
    for (const auto& [score, id] : finalists_) {
      if (parents.size() < most_parents && !trials_.point_of(id).empty()) parents.push_back(trials_.point_of(id));
    }
    return draw_field(size, [&](int attempt) {
      Point point(keys_.size());
      if (parents.empty() || attempt >= 5 * size) {
        for (double& position : point) position = random_.uniform();
        return point;
      }
      const std::int64_t rank = random_.below(std::ssize(parents));
      point = parents[std::min(rank, random_.below(std::ssize(parents)))];
      for (std::size_t key = 0; key < keys_.size(); ++key) {
        if (keys_[key].is_ordered()) {
          point[key] = std::clamp(point[key] + step * nearly_normal(), 0.0, 1.0);
        } else if (random_.uniform() < 2 * step) {
          point[key] = random_.uniform();
        }
      }
      return point;
    });
  }

  double nearly_normal() {
    double sum = -6;
    for (int draw = 0; draw < 12; ++draw) sum += random_.uniform();
    return sum;
  }

  /// Each heat drops the worse half and doubles the replications. Every race takes those in a new order, so that the
  /// first few do not steer the whole search.
  void race(std::vector<Id> field) {
    std::vector<int> order = all_;
    random_.shuffle(std::span(order));
    for (int count = first_heat(); count < replications(); count *= 2) {
      const std::span heat = std::span(order).first(count);
      trials_.run(field, heat);
      std::vector<std::pair<Score, Id>> ranking;
      ranking.reserve(field.size());
      for (const Id id : field) ranking.emplace_back(trials_.score(id, heat), id);
      std::sort(ranking.begin(), ranking.end());
      field.resize((field.size() + 1) / 2);
      for (std::size_t place = 0; place < field.size(); ++place) field[place] = ranking[place].second;
    }
    trials_.run(field, all_);
    for (const Id id : field) add_finalist(id);
  }

  void add_finalist(Id id) {
    const std::pair finalist(trials_.score(id, all_), id);
    finalists_.insert(std::upper_bound(finalists_.begin(), finalists_.end(), finalist), finalist);
  }

  /// Gives each key its present value back, if that is no worse.
  Id without_idle_changes(Id best) {
    for (std::size_t key = 0; key < keys_.size() && best != Trials::current; ++key) {
      const std::optional<double> position = keys_[key].current_position();
      if (!position || trials_.runs_spent() + replications() > tuning_.budget()) continue;
      Point point = trials_.point_of(best);
      point[key] = *position;
      const std::optional<Id> simpler = trials_.candidate_at(point);
      if (!simpler) continue;
      trials_.run(std::array{*simpler}, all_);
      if (trials_.score(*simpler, all_) <= trials_.score(best, all_)) best = *simpler;
    }
    return best;
  }

  const Tuning& tuning_;
  const std::vector<TunedKey>& keys_;
  Trials& trials_;
  Random random_;
  const std::vector<int>& all_;
  /// Those that have run on all replications, best first. A tie goes to the earlier, and so to the spec as it stands.
  std::vector<std::pair<Score, Id>> finalists_;
};

}  // namespace

Trials::Id search_settings(const Tuning& tuning, Trials& trials, std::uint64_t seed) {
  return RacingSearch(tuning, trials, seed).run();
}

}  // namespace farm::experiments
