#include "policies/gavel/time_shares.hpp"

#include <ClpSimplex.hpp>
#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "engine/model/errors.hpp"

namespace farm::policies::gavel {
namespace {

/// Of each model's whole capacity. They sum to 1.
using Prices = std::vector<double>;
/// A share of each model's capacity.
using Loads = std::vector<double>;

constexpr double load_tolerance = 1e-7;

double dot(std::span<const double> one, std::span<const double> other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

/// What each job would buy at given prices to reach a level, or as much of it as its fastest model gives.
class Market {
 public:
  Market(std::span<const Claim> claims, std::span<const int> capacities) : claims_(claims), capacities_(capacities) {
    for (const Claim& claim : claims) fastest_.push_back(std::ranges::max(claim.speeds));
  }

  /// The level at which every job needs all its time on its fastest model.
  double highest_level() const {
    double highest = 0;
    for (std::size_t job = 0; job < claims_.size(); ++job) {
      const double own = fastest_[job] / (claims_[job].scale + claims_[job].lateness * fastest_[job]);
      highest = std::max(highest, own);
    }
    return highest;
  }

  /// Calls `visit(job, model, share of time)` for what is bought.
  template <class Visit>
  void buy(double level, const Prices& prices, Visit visit) const {
    constexpr double least_price = 1e-12;  // So that no job takes more of a free model than it needs.
    std::vector<double> per_gpu;
    per_gpu.reserve(prices.size());
    for (std::size_t model = 0; model < prices.size(); ++model) {
      per_gpu.push_back((prices[model] + least_price) / capacities_[model]);
    }
    for (std::size_t job = 0; job < claims_.size(); ++job) {
      const Claim& claim = claims_[job];
      const double room = 1 - claim.lateness * level;
      const double need = room > 0 ? std::min(claim.scale * level / room, fastest_[job]) : fastest_[job];
      const Purchase purchase = cheapest(claim.speeds, need, per_gpu);
      visit(job, purchase.fast, purchase.on_fast);
      visit(job, purchase.slow, purchase.on_slow);
    }
  }

  Loads loads(double level, const Prices& prices) const {
    Loads loads(prices.size());
    buy(level, prices,
        [&](std::size_t job, std::size_t model, double time) { loads[model] += claims_[job].gpus * time; });
    for (std::size_t model = 0; model < loads.size(); ++model) loads[model] /= capacities_[model];
    return loads;
  }

  /// The level, below that one, at which the jobs would spend just what the cluster is worth. None higher is possible.
  double affordable_level(double high, const Prices& prices) const {
    double low = 0;
    while (high - low > 1e-9 * high) {
      const double middle = (low + high) / 2;
      (dot(prices, loads(middle, prices)) > 1 ? high : low) = middle;
    }
    return low;
  }

 private:
  /// One model for a part of the time, or two for all of it.
  struct Purchase {
    std::size_t fast = 0;
    std::size_t slow = 0;
    double on_fast = 0;
    double on_slow = 0;
  };

  static Purchase cheapest(std::span<const double> speeds, double need, std::span<const double> prices) {
    Purchase best;
    double least = std::numeric_limits<double>::infinity();
    const auto consider = [&](const Purchase& purchase) {
      const double cost = purchase.on_fast * prices[purchase.fast] + purchase.on_slow * prices[purchase.slow];
      if (cost >= least) return;
      least = cost;
      best = purchase;
    };
    for (std::size_t fast = 0; fast < speeds.size(); ++fast) {
      if (speeds[fast] < need || speeds[fast] == 0) continue;
      consider({fast, fast, need / speeds[fast], 0});
      for (std::size_t slow = 0; slow < speeds.size(); ++slow) {
        if (speeds[slow] >= need || speeds[slow] == 0) continue;
        const double on_fast = (need - speeds[slow]) / (speeds[fast] - speeds[slow]);
        consider({fast, slow, on_fast, 1 - on_fast});
      }
    }
    return best;
  }

  std::span<const Claim> claims_;
  std::span<const int> capacities_;
  std::vector<double> fastest_;
};

}  // namespace

/// Finds the blend of its columns under which the fullest model has the least load.
class ShareSolver::Master {
 public:
  explicit Master(int models) : models_(models), rows_(models + 1) {
    std::iota(rows_.begin(), rows_.end(), 0);
    program_.setLogLevel(0);
    program_.scaling(0);
    program_.setPrimalTolerance(1e-9);
    program_.setDualTolerance(1e-9);
    program_.resize(models + 1, 0);
    for (int model = 0; model < models; ++model) program_.setRowBounds(model, -COIN_DBL_MAX, 0);
    program_.setRowBounds(models, 1, 1);
    const std::vector<double> less_the_peak(models, -1);
    program_.addColumn(models, rows_.data(), less_the_peak.data(), 0, COIN_DBL_MAX, 1);
  }

  /// Drops all columns.
  void clear() {
    std::vector<int> columns(origins_.size());
    std::iota(columns.begin(), columns.end(), 1);
    program_.deleteColumns(static_cast<int>(columns.size()), columns.data());
    program_.allSlackBasis();
    origins_.clear();
  }

  void add(Prices origin, Loads loads) {
    loads.push_back(1);
    program_.addColumn(models_ + 1, rows_.data(), loads.data());
    origins_.push_back(std::move(origin));
  }

  /// Returns the load of the fullest model.
  double solve() {
    program_.primal();
    if (!program_.isProvenOptimal()) throw RunError("CLP found no optimum for gavel's shares");
    return program_.objectiveValue();
  }

  Prices prices() const {
    Prices prices(program_.dualRowSolution(), program_.dualRowSolution() + models_);
    for (double& price : prices) price = std::max(-price, 0.0);
    return prices;
  }

  /// Calls `visit(prices, weight)` for each column of the blend, with the prices that it came from.
  template <class Visit>
  void for_each_used(Visit visit) const {
    for (std::size_t column = 0; column < origins_.size(); ++column) {
      if (const double weight = program_.getColSolution()[column + 1]; weight > 0) visit(origins_[column], weight);
    }
  }

 private:
  int models_;
  std::vector<int> rows_;
  ClpSimplex program_;
  std::vector<Prices> origins_;
};

ShareSolver::ShareSolver(std::vector<int> capacities)
    : capacities_(std::move(capacities)), master_(std::make_unique<Master>(static_cast<int>(capacities_.size()))) {}

ShareSolver::~ShareSolver() = default;

// The level only falls, to what the best prices so far allow, until some blend of purchases fits the cluster.
std::vector<std::vector<double>> ShareSolver::solve(std::span<const Claim> claims) {
  constexpr int most_steps = 1000;
  const Market market(claims, capacities_);
  double level = market.highest_level();
  Prices prices(capacities_.size(), 1.0 / static_cast<double>(capacities_.size()));
  if (dot(prices, market.loads(level, prices)) > 1) level = market.affordable_level(level, prices);
  master_->clear();
  master_->add(prices, market.loads(level, prices));
  double peak = master_->solve();
  // NOLINTNEXTLINE(bugprone-float-loop-counter): `step` is the counter.
  for (int step = 0; peak > 1 + load_tolerance && step < most_steps; ++step, peak = master_->solve()) {
    prices = master_->prices();
    Loads loads = market.loads(level, prices);
    // The least peak lies between the cost and the blend's. Once that is clearly too much, the level must fall.
    if (dot(prices, loads) - 1 > (peak - 1) / 2) {
      level = market.affordable_level(level, prices);
      std::vector<Prices> used;
      master_->for_each_used([&](const Prices& origin, double /*weight*/) { used.push_back(origin); });
      master_->clear();
      for (const Prices& origin : used) master_->add(origin, market.loads(level, origin));
      loads = market.loads(level, prices);
    }
    master_->add(prices, std::move(loads));
  }

  std::vector<std::vector<double>> shares(claims.size(), std::vector<double>(capacities_.size()));
  master_->for_each_used([&](const Prices& origin, double weight) {
    market.buy(level, origin, [&](std::size_t job, std::size_t model, double time) {
      shares[job][model] += time * weight / std::max(peak, 1.0);
    });
  });
  return shares;
}

Claim max_min_claim(int gpus, std::vector<double> speeds, double weight, std::span<const int> capacities) {
  const double mean = std::inner_product(speeds.begin(), speeds.end(), capacities.begin(), 0.0) /
                      std::accumulate(capacities.begin(), capacities.end(), 0.0);
  return {gpus, std::move(speeds), weight * mean / gpus};
}

Claim finish_time_claim(int gpus, std::vector<double> speeds, double age, double left, double isolated_time) {
  return {gpus, std::move(speeds), left / isolated_time, age / isolated_time};
}

double isolated_speed(int gpus, std::span<const double> speeds, int jobs, std::span<const int> capacities) {
  const double devices = std::accumulate(capacities.begin(), capacities.end(), 0.0);
  return std::inner_product(speeds.begin(), speeds.end(), capacities.begin(), 0.0) /
         std::max(devices, static_cast<double>(jobs) * gpus);
}

}  // namespace farm::policies::gavel
