#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/effects/elastic/scaling.hpp"
#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"
#include "policies/gavel/gpu_models.hpp"
#include "policies/gavel/time_shares.hpp"

namespace farm::policies {
namespace gavel {
namespace {

constexpr int no_model = -1;

/// A job that has arrived and not ended. The vectors are by model.
struct Account {
  JobId job = no_job;
  int gpus = 0;
  std::vector<double> speeds;
  std::vector<double> shares;    ///< Of its time; empty until shares are next computed.
  std::vector<double> received;  ///< Seconds since then.
  std::vector<double> deficits;  ///< The seconds by which it fell short of its earlier shares.
  int held = no_model;           ///< Where it was put for the last round,
  int chosen = no_model;         ///< and where it goes for the next.

  // For finish-time fairness.
  double isolated_speed = 0;
  double isolated_time = 0;  ///< How long its work so far would have taken on an equal share.
  double work_counted = 0;

  double share_of(int model) const { return shares.empty() ? 0 : shares[model]; }
};

/// Narayanan et al., OSDI 2020. An objective gives each job a share of time on each model. Round by round, the jobs
/// that have had the least of their share run.
class Gavel final : public Policy, private Listener {
 public:
  Gavel(const View& view, const Options& options)
      : view_(view),
        scaling_(*view.find<Scaling>()),
        is_fifo_(options.word("objective") == "fifo"),
        is_finish_time_(options.word("objective") == "finish-time"),
        is_aware_(options.is_on("aware")),
        round_(options.duration("round")),
        recompute_(options.duration("recompute")),
        models_(view),
        solver_(models_.capacities()),
        random_(view.stream("gavel")),
        model_order_(models_.count()) {
    if (is_fill(view)) throw RunError("gavel shares time, and a fill has no clock");
    std::iota(model_order_.begin(), model_order_.end(), 0);
    view.setup().round = round_;
    view.listen(*this);
  }

  void decide(const View& view, Actions& actions) override {
    if (!without_gpus_.empty()) start_jobs_without_gpus(actions);
    if (view.now() < round_end_ && running_ > 0) return;
    close_round();
    if (accounts_.empty()) return;
    // Jobs that arrive just after the first ones need not wait a whole interval.
    if (has_changed_ && (computed_at_ == SimTime{} || view.now() - computed_at_ >= recompute_)) compute_shares();
    run_round(actions);
    if (running_ == 0 && has_changed_) {
      compute_shares();
      run_round(actions);
    }
    round_start_ = view.now();
    if (running_ > 0) actions.wake_at(round_end_ = view.now() + round_);
  }

  WaitReason why_waiting(const View& /*view*/, JobId job) override {
    const Limit* limit = limit_on(job);
    return {limit != nullptr ? limit->name() : "round"};
  }

 private:
  void on_arrival(JobId job) override {
    const int gpus = view_.shape_of(job).request.devices();
    if (gpus == 0) return without_gpus_.push_back(job);
    const std::vector<double> zeros(models_.count());
    const Account& account = accounts_.emplace_back(Account{job, gpus, models_.speeds_of(job), {}, zeros, zeros});
    has_changed_ = true;
    if (account.speeds != zeros) return;
    throw RunError(fmt::format("gavel keeps each job on one model, and none can run a job of {} GPUs", gpus));
  }
  void on_start(const Running& running) override { running_ += int{running.gpus > 0}; }
  void on_stop(const Running& running, StopReason reason) override {
    running_ -= int{running.gpus > 0};
    if (running.gpus == 0 && !is_final(reason)) without_gpus_.push_back(running.job);
  }

  const Limit* limit_on(JobId job) const {
    const auto holds = [&](const Limit* limit) { return limit->check(job) != LimitVerdict::allows; };
    const auto found = std::ranges::find_if(view_.limits(), holds);
    return found == view_.limits().end() ? nullptr : *found;
  }

  /// In order of arrival, whenever there is room.
  void start_jobs_without_gpus(Actions& actions) {
    std::erase_if(without_gpus_, [&](JobId job) {
      std::vector<NodeGpus> nodes;
      {
        Trial trial = actions.trial();
        nodes = models_.place(job, no_model, trial);
      }
      actions.resize(job, std::move(nodes));
      return view_.is_running(job);
    });
  }

  void close_round() {
    has_changed_ |= 0 < std::erase_if(accounts_, [&](const Account& account) {
                      return !view_.is_running(account.job) && !view_.is_waiting(account.job);
                    });
    for (Account& account : accounts_) {
      if (!view_.is_running(account.job)) account.held = no_model;
      if (account.held != no_model) account.received[account.held] += to_seconds(view_.now() - round_start_);
    }
  }

  void compute_shares() {
    const double elapsed = to_seconds(view_.now() - computed_at_);
    for (Account& account : accounts_) {
      for (int model = 0; model < models_.count(); ++model) {
        account.deficits[model] += account.share_of(model) * elapsed - std::exchange(account.received[model], 0);
      }
    }
    computed_at_ = view_.now();
    has_changed_ = false;
    if (is_aware_) order_models_by_speed();
    if (is_fifo_) return assign_in_order();
    std::vector<Claim> claims;
    claims.reserve(accounts_.size());
    for (Account& account : accounts_) claims.push_back(claim_of(account));
    std::vector<std::vector<double>> shares = solver_.solve(claims);
    for (std::size_t place = 0; place < shares.size(); ++place) accounts_[place].shares = std::move(shares[place]);
  }

  void order_models_by_speed() {
    std::vector<double> totals(models_.count());
    for (const Account& account : accounts_) {
      const double fastest = std::ranges::max(account.speeds);
      for (int model = 0; model < models_.count(); ++model) totals[model] += account.speeds[model] / fastest;
    }
    std::ranges::sort(model_order_, {}, [&](int model) { return std::pair(-totals[model], model); });
  }

  Claim claim_of(Account& account) const {
    std::vector<double> speeds = account.speeds;
    if (!is_aware_)
      std::ranges::replace_if(
          speeds, [](double speed) { return speed > 0; }, std::ranges::max(account.speeds));
    const Job& job = view_.job(account.job);
    if (!is_finish_time_) {
      return max_min_claim(account.gpus, std::move(speeds), std::max(job.priority, 1), models_.capacities());
    }
    const double done = to_seconds(scaling_.work_done(account.job));
    if (account.isolated_speed > 0) account.isolated_time += (done - account.work_counted) / account.isolated_speed;
    account.work_counted = done;
    account.isolated_speed =
        isolated_speed(account.gpus, speeds, static_cast<int>(accounts_.size()), models_.capacities());
    // A job past its estimate is taken to need one more round.
    const double estimate = to_seconds(job.estimate);
    const double left = estimate > done ? estimate - done : to_seconds(round_);
    return finish_time_claim(account.gpus, std::move(speeds), to_seconds(view_.now() - job.arrival), left,
                             std::max(account.isolated_time, 0.0) + left / account.isolated_speed);
  }

  /// Gives jobs all their time on one model, by arrival, up to the first that fits nowhere.
  void assign_in_order() {
    std::vector<int> room = models_.capacities();
    std::vector<Account*> queue;
    for (Account& account : accounts_) {
      if (is_aware_ || account.shares.empty()) account.shares.assign(models_.count(), 0);
      const auto kept = std::ranges::find(account.shares, 1.0);
      if (kept == account.shares.end()) {
        queue.push_back(&account);
      } else {
        room[kept - account.shares.begin()] -= account.gpus;
      }
    }
    for (Account* account : queue) {
      std::vector<int> open;
      for (const int model : model_order_) {
        if (room[model] >= account->gpus && account->speeds[model] > 0) open.push_back(model);
      }
      if (open.empty()) return;
      const int model = is_aware_ ? std::ranges::max(open, {}, [&](int one) { return account->speeds[one]; })
                                  : open[random_.below(std::ssize(open))];
      account->shares[model] = 1;
      room[model] -= account->gpus;
    }
  }

  void run_round(Actions& actions) {
    if (!is_aware_) random_.shuffle(std::span(model_order_));
    for (Account& account : accounts_) account.chosen = no_model;
    for (const int model : model_order_) choose_for(model);
    actions.reallocate(place_chosen(actions));
  }

  void choose_for(int model) {
    const double head_start = to_seconds(round_) / 2;  // Keeps the ratio finite.
    ranks_.clear();
    for (int place = 0; place < std::ssize(accounts_); ++place) {
      const Account& account = accounts_[place];
      const double share = account.share_of(model);
      if (account.chosen != no_model || account.speeds[model] == 0 || (is_fifo_ && share == 0)) continue;
      if (account.held == no_model && limit_on(account.job) != nullptr) continue;
      ranks_.emplace_back(-share / (account.received[model] + head_start), -account.deficits[model], -share, place);
    }
    std::ranges::sort(ranks_);
    int room = models_.usable()[model];
    for (const auto& rank : ranks_) {
      Account& account = accounts_[std::get<int>(rank)];
      if (account.gpus > room) continue;
      room -= account.gpus;
      account.chosen = model;
    }
  }

  /// A job that keeps its model keeps its GPUs. The others are placed largest first.
  std::vector<Grant> place_chosen(Actions& actions) {
    Trial trial = actions.trial();
    std::vector<Account*> moving;
    for (Account& account : accounts_) {
      if (account.shares.empty()) account.chosen = no_model;  // As in the authors' simulator, its GPUs stay idle.
      if (account.chosen == account.held) continue;
      moving.push_back(&account);
      if (account.held == no_model) continue;
      for (const Piece& piece : view_.running(account.job).allocation) trial.give(piece);
    }
    std::ranges::stable_sort(moving, std::greater<>(), &Account::gpus);
    std::vector<Grant> grants;
    for (Account* account : moving) {
      Grant& grant = grants.emplace_back(Grant{account->job});
      if (account->chosen != no_model) grant.nodes = models_.place(account->job, account->chosen, trial);
      account->held = grant.nodes.empty() ? no_model : account->chosen;
    }
    return grants;
  }

  View view_;
  const Scaling& scaling_;
  bool is_fifo_;
  bool is_finish_time_;
  bool is_aware_;
  SimTime round_;
  SimTime recompute_;
  GpuModels models_;
  ShareSolver solver_;
  Random random_;

  std::vector<Account> accounts_;  ///< In order of arrival.
  std::vector<JobId> without_gpus_;
  std::vector<int> model_order_;
  std::vector<std::tuple<double, double, double, int>> ranks_;
  int running_ = 0;  ///< Jobs with GPUs.
  bool has_changed_ = false;
  SimTime computed_at_{};
  SimTime round_start_{};
  SimTime round_end_{};
};

}  // namespace
}  // namespace gavel

Part gavel_policy() {
  using std::chrono::seconds;
  return {"gavel",
          "Gavel: jobs take turns on the GPU models, by shares of time (OSDI 2020)\n"
          "Jobs keep the size that they ask for. It is told each job's true speed on each model. GPUs that come free "
          "stay idle until the round ends.",
          maker<Policy, gavel::Gavel>(),
          {{.name = "objective",
            .preset = std::string("max-min"),
            .meaning = "max-min raises the lowest of the jobs' normalised speeds, weighted by priority. finish-time "
                       "lowers the worst finish-time fairness. fifo hands out models in order of arrival",
            .words = {"max-min", "finish-time", "fifo"}},
           {"aware", true, "With false, all GPU models seem equally fast to it"},
           {"round", SimTime{seconds{360}}, "How long jobs keep their GPUs", 1},
           {"recompute", SimTime{seconds{1920}},
            "The least time between two computations of the shares. New jobs wait for the next"}}};
}

}  // namespace farm::policies
