#include <cmath>
#include <utility>

#include "engine/effects/grid/desktops.hpp"
#include "engine/model/errors.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"

// Resource selection on a desktop grid. On other clusters all nodes are alike to these rules, so ties decide.
namespace farm::policies {
namespace {

/// Takes the offered host of the highest merit. It visits them all, since most merits change with time.
class HostSelection : public Placement {
 protected:
  /// The second settles ties of the first.
  using Merit = std::pair<double, double>;
  enum class Benchmarks : std::uint8_t { unused, used };

  HostSelection(const View& view, Benchmarks benchmarks) : view_(view), desktops_(view.find<grid::Desktops>()) {
    if (desktops_ != nullptr && benchmarks == Benchmarks::used) desktops_->ask_for_benchmarks();
  }

  /// Asked only on a grid.
  virtual Merit merit(NodeId node, JobId job) const = 0;

  std::optional<Spot> choose(Search& search) override {
    return best_spot(search, [&](NodeId node) { return desktops_ != nullptr ? merit(node, search.job()) : Merit{}; });
  }

  template <class MeritOf>
  static std::optional<Spot> best_spot(Search& search, MeritOf merit_of) {
    std::optional<Spot> best;
    Merit highest;
    for (const TypeId type : search.types()) {
      search.space().find_node(type, search.demand().gpus(), [&](NodeId node) {
        const Merit merit = merit_of(node);
        if (best && (merit < highest || (merit == highest && node > best->node))) return false;
        if (const auto spot = search.spot_on(node)) {
          best = spot;
          highest = merit;
        }
        return false;
      });
    }
    return best;
  }

  const grid::Desktops& desktops() const { return *desktops_; }
  double speed(NodeId node, JobId job) const { return desktops_->speed_of(node, view_.job(job)); }
  double age(NodeId node) const { return to_seconds(desktops_->idle_age(node)); }
  /// By the task's estimate.
  double seconds_needed(NodeId node, JobId job) const { return to_seconds(view_.time_needed(job)) / speed(node, job); }

 private:
  View view_;
  const grid::Desktops* desktops_;
};

class RoundRobin final : public HostSelection, private Listener {
 public:
  explicit RoundRobin(const View& view) : HostSelection(view, Benchmarks::unused) { view.listen(*this); }

 private:
  Merit merit(NodeId node, JobId /*job*/) const override { return {node > last_ ? 1 : 0, 0}; }
  std::optional<Spot> choose(Search& search) override {
    return best_spot(search, [&](NodeId node) { return merit(node, search.job()); });
  }
  void on_start(const Running& running) override { last_ = running.allocation.back().node; }

  NodeId last_ = -1;
};

class GeometricMean final : public HostSelection {
 public:
  explicit GeometricMean(const View& view) : HostSelection(view, Benchmarks::used) {}

 private:
  Merit merit(NodeId node, JobId /*job*/) const override { return {desktops().benchmark_score(node), 0}; }
};

class JobWeighted final : public HostSelection {
 public:
  explicit JobWeighted(const View& view) : HostSelection(view, Benchmarks::used) {}

 private:
  Merit merit(NodeId node, JobId job) const override { return {speed(node, job), 0}; }
};

class LongestIdle final : public HostSelection {
 public:
  explicit LongestIdle(const View& view) : HostSelection(view, Benchmarks::unused) {}

 private:
  Merit merit(NodeId node, JobId /*job*/) const override { return {age(node), 0}; }
};

class SpeedSurvival final : public HostSelection {
 public:
  SpeedSurvival(const View& view, const Options& options)
      : HostSelection(view, Benchmarks::used), exponent_(options.number("exponent")) {}

 private:
  Merit merit(NodeId node, JobId job) const override {
    const double chance = std::pow(age(node) / (age(node) + seconds_needed(node, job)), exponent_);
    return {speed(node, job) * chance, speed(node, job)};
  }

  double exponent_;
};

class RecentMean final : public HostSelection {
 public:
  explicit RecentMean(const View& view) : HostSelection(view, Benchmarks::unused) {}

 private:
  Merit merit(NodeId node, JobId /*job*/) const override { return {desktops().recent_gap(node), age(node)}; }
};

class Learned final : public HostSelection {
 public:
  explicit Learned(const View& view) : HostSelection(view, Benchmarks::used) {}

 private:
  Merit merit(NodeId node, JobId job) const override {
    const grid::Forecast* forecast = desktops().forecast(node);
    if (forecast == nullptr) {
      throw RunError(
          "the placement learned needs a model of owners that are replayed from a log: write one with "
          "farm owners LOG -o MODEL, and name it in grid.predictor");
    }
    return {speed(node, job) * forecast->lasts(age(node), seconds_needed(node, job)), speed(node, job)};
  }
};

class IdleOracle final : public HostSelection {
 public:
  explicit IdleOracle(const View& view)
      : HostSelection(view, Benchmarks::unused), foresight_(view.find<grid::Foresight>()) {}

 private:
  Merit merit(NodeId node, JobId job) const override {
    const grid::Settings& settings = desktops().settings();
    const SimTime fetch = settings.transfers.each_start;
    const SimTime needed = fetch + std::max(SimTime{1}, from_seconds(seconds_needed(node, job)));
    const SimTime attempt = foresight_->gap_left(node, needed);
    SimTime kept = std::max(SimTime{}, attempt - fetch);
    if (attempt < needed) kept -= kept % settings.sharing.piece;
    return {speed(node, job) * to_seconds(kept) / to_seconds(attempt), to_seconds(attempt)};
  }

  const grid::Foresight* foresight_;
};

}  // namespace

Part round_robin_placement() {
  return {"round-robin", "The next node with room after the one last used", maker<Placement, RoundRobin>()};
}

Part geometric_mean_placement() {
  return {"geometric-mean", "The host with the highest geometric mean of its benchmark scores",
          maker<Placement, GeometricMean>()};
}

Part job_weighted_placement() {
  return {"job-weighted", "The host that is fastest at the task's own mix of operations",
          maker<Placement, JobWeighted>()};
}

Part longest_idle_placement() {
  return {"longest-idle", "The host that has been idle longest", maker<Placement, LongestIdle>()};
}

Part speed_survival_placement() {
  return {"speed-survival",
          "The host that is fast and, by a power law, likely to stay idle for the task\n"
          "Its score is speed × (age / (age + time needed))^exponent, where age is how long it has been idle.",
          maker<Placement, SpeedSurvival>(),
          {{"exponent", 1.0, "The exponent of the power law that idle periods are taken to follow", 0, 100}}};
}

Part recent_mean_placement() {
  return {"recent-mean", "The host whose recent idle periods were longest, by a moving mean",
          maker<Placement, RecentMean>()};
}

Part learned_placement() {
  return {"learned",
          "The host that is fast and, by a model of its owner, likely to stay idle for the task\n"
          "The model is grid.predictor, or else the owners' own. A replayed activity log needs a predictor.",
          maker<Placement, Learned>()};
}

Part idle_oracle_placement() {
  return {"idle-oracle",
          "A yardstick that knows every host's speed and when its owner will return\n"
          "It takes the host that keeps the most work for each second of the stay. It chooses one task at a time, so "
          "it is not a proven optimum.",
          maker<Placement, IdleOracle>()};
}

}  // namespace farm::policies
