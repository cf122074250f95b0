#include "tests/support/oracle.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "tests/support/oracle_account.hpp"

namespace farm::testing::oracle {
namespace {

SimTime estimate_of(const TestJob& job) { return job.estimate > SimTime{} ? job.estimate : job.runtime; }

std::set<NodeId> nodes_of(const Place& place) {
  std::set<NodeId> nodes;
  for (const Holding& holding : place) nodes.insert(holding.node);
  return nodes;
}

bool is_on_device_of(const Attempt& attempt, const Holding& holding) {
  return holding.need.share > 0 && std::ranges::any_of(attempt.place, [&](const Holding& own) {
           return own.node == holding.node && own.devices == holding.devices;
         });
}

/// A running job or a reservation, as conservative backfilling sees it. Where reservations are counts, only the size of
/// the place matters.
struct Booking {
  SimTime from;
  SimTime until;
  Place place;
};

class Oracle {
 public:
  Oracle(const TestScenario& scenario, const Rules& rules)
      : jobs_(scenario.jobs), rules_(rules), empty_(scenario.groups), machine_(empty_) {
    for (const TestJob& job : jobs_) {
      ways_.push_back(ways_of(job, empty_));
      accounts_.emplace_back(job);
    }
    estimates_.resize(jobs_.size());
    neighbours_.resize(jobs_.size());
    schedule_.starts.assign(jobs_.size(), -1);
    schedule_.ends.assign(jobs_.size(), -1);
    schedule_.nodes.resize(jobs_.size());
    counted_nodes_ = nodes_if_all_whole();
  }

  Schedule run() {
    SimTime round = never;
    for (int next = 0; next < std::ssize(jobs_) || !running_.empty() || !waiting_.empty();) {
      now_ = std::min(round, next < std::ssize(jobs_) ? jobs_[next].arrival : never);
      for (const Attempt& attempt : running_) now_ = std::min(now_, end_of(attempt));
      if (now_ == never) throw std::logic_error("the oracle has stalled");
      end_jobs();
      for (; next < std::ssize(jobs_) && jobs_[next].arrival == now_; ++next) {
        if (!ways_[next].empty()) waiting_.push_back(next);
      }
      const SimTime late = rules_.interval > SimTime{} ? now_ % rules_.interval : SimTime{};
      round = late > SimTime{} ? now_ - late + rules_.interval : never;
      if (round == never) decide();
      for (const Attempt& attempt : running_) update_speed(attempt);
    }
    return schedule_;
  }

 private:
  /// Other jobs on a job's devices, each with its start.
  using Neighbours = std::set<std::pair<int, SimTime>>;

  int id_of(const Attempt& attempt) const { return static_cast<int>(attempt.job - jobs_.data()); }
  SimTime end_of(const Attempt& attempt) const { return accounts_[id_of(attempt)].end(); }
  SimTime expected_end_of(const Attempt& attempt) const { return attempt.start + estimates_[id_of(attempt)]; }
  SimTime time_needed(int job) const { return accounts_[job].estimate(); }

  /// A job keeps the pace of its slowest model and of its most crowded device.
  void update_speed(const Attempt& attempt) {
    std::set<double> of_models;
    Neighbours neighbours;
    int most_beside = 0;
    for (const Holding& holding : attempt.place) {
      const auto model = rules_.speeds.find(empty_.node(holding.node).type->model);
      of_models.insert(model == rules_.speeds.end() || holding.devices.empty() ? 1 : model->second);
      int beside = 0;
      for (const Attempt& other : running_) {
        if (rules_.sharing == 1 || &other == &attempt || !is_on_device_of(other, holding)) continue;
        neighbours.emplace(id_of(other), other.start);
        ++beside;
      }
      most_beside = std::max(most_beside, beside);
    }
    const int job = id_of(attempt);
    if (std::exchange(neighbours_[job], neighbours) == neighbours && attempt.start < now_) return;
    accounts_[job].set_speed(now_, *of_models.begin() * (1 / (1 + most_beside * (rules_.sharing - 1))));
  }

  void end_jobs() {
    for (const Attempt& attempt : running_) {
      if (end_of(attempt) != now_) continue;
      machine_.give(attempt.place);
      schedule_.ends[id_of(attempt)] = to_seconds(now_);
      has_ended_ = true;
    }
    std::erase_if(running_, [&](const Attempt& attempt) { return end_of(attempt) == now_; });
  }

  void sort_queue() {
    std::sort(waiting_.begin(), waiting_.end(), [&](int one, int other) {
      return std::pair(rules_.order(jobs_[one]), one) < std::pair(rules_.order(jobs_[other]), other);
    });
  }

  void decide() {
    sort_queue();
    if (rules_.admission == Admission::conservative) return decide_conservatively();
    for (const int job : std::vector(waiting_)) {
      if (!is_open(job) || try_start(job, machine_)) continue;
      if (make_room(job) && try_start(job, machine_)) return decide();  // The victims wait too now.
      if (rules_.admission == Admission::skip) continue;
      if (rules_.admission != Admission::strict) backfill(job);
      return;
    }
  }

  /// Stops as few of the jobs behind this one as give it room, and says whether it did.
  bool make_room(int job) {
    if (!rules_.preemption) return false;
    std::vector<Attempt> behind = running_;
    std::erase_if(behind, [&](const Attempt& attempt) {
      return rules_.order(*attempt.job) <= rules_.order(jobs_[job]) || attempt.start == now_;
    });
    std::ranges::sort(behind, std::greater{}, [&](const Attempt& attempt) {
      return std::tuple(rules_.order(*attempt.job), attempt.start, id_of(attempt));
    });
    Machine after = machine_;
    std::size_t taken = 0;
    for (; !find_place(ways_[job], after); ++taken) {
      if (taken == behind.size()) return false;
      after.give(behind[taken].place);
    }
    while (taken > 0) {
      const Attempt& victim = behind[--taken];
      after.take(victim.place);
      if (find_place(ways_[job], after)) continue;
      after.give(victim.place);
      stop(victim, *rules_.preemption);
    }
    return true;
  }

  void stop(const Attempt& victim, const Preemption& options) {
    SimTime cost = options.restart;
    if (!options.lose_work) cost += options.checkpoint;
    if (nodes_of(victim.place).size() > 1) cost += options.gang_restart;
    accounts_[id_of(victim)].stop(now_, cost, options.lose_work);
    machine_.give(victim.place);
    waiting_.push_back(id_of(victim));
    std::erase_if(running_, [&](const Attempt& attempt) { return attempt.job == victim.job; });
  }

  bool is_open(int job) const { return !rules_.limit || rules_.limit({now_, jobs_[job], running_}); }

  bool try_start(int job, const Machine& within, const Admits& admits = {}) {
    const std::optional<Place> place = choose(job, within, admits);
    if (!place) return false;
    machine_.take(*place);
    running_.push_back({&jobs_[job], now_, *place});
    std::erase(waiting_, job);
    estimates_[job] = time_needed(job);
    accounts_[job].start(now_);
    if (schedule_.starts[job] < 0) schedule_.starts[job] = to_seconds(now_);
    const std::set<NodeId> nodes = nodes_of(*place);
    schedule_.nodes[job].assign(nodes.begin(), nodes.end());
    return true;
  }

  std::optional<Place> choose(int job, const Machine& within, const Admits& admits) const {
    if (rules_.choices == nullptr) {
      const auto scorer = [&](const Machine& machine, const Holding& holding) {
        return rules_.placement({now_, jobs_[job], running_}, machine, holding);
      };
      return find_place(ways_[job], within, scorer, admits);
    }
    if (rules_.choices->starts[job] == to_seconds(now_)) {
      const Place place = place_of(rules_.choices->allocations[job]);
      Machine after = within;
      after.take(place);
      return after.is_overdrawn() || (admits && !admits(place)) ? std::nullopt : std::optional(place);
    }
    // Under a reservation, an unlucky first piece may leave no admitted place for the next.
    std::vector<Way> certain = ways_[job];
    if (admits) std::erase_if(certain, [](const Way& way) { return way.needs.size() > 1; });
    return find_place(certain, within, {}, admits);
  }

  void backfill(int blocked) {
    const auto machine_at = [&](SimTime time) {
      Machine then = machine_;
      for (const Attempt& attempt : running_) {
        if (expected_end_of(attempt) <= time) then.give(attempt.place);
      }
      return then;
    };
    SimTime shadow = never;
    for (const Attempt& attempt : running_) {
      const SimTime time = std::max(now_, expected_end_of(attempt));
      if (time < shadow && find_place(ways_[blocked], machine_at(time))) shadow = time;
    }
    const Admits spares_blocked = [&](const Place& place) {
      Machine then = machine_at(shadow);
      then.take(place);
      return find_place(ways_[blocked], then).has_value();
    };
    std::vector<int> others = waiting_;
    std::erase(others, blocked);
    if (rules_.admission == Admission::easy_sjbf) {
      std::stable_sort(others.begin(), others.end(),
                       [&](int one, int other) { return time_needed(one) < time_needed(other); });
    }
    for (const int job : others) {
      if (is_open(job)) try_start(job, machine_, now_ + time_needed(job) <= shadow ? Admits{} : spares_blocked);
    }
  }

  void decide_conservatively() {
    if (is_plan_broken()) reserved_.clear();
    bool compress = std::exchange(has_ended_, false);
    do {
      compress = std::erase_if(reserved_, [&](const auto& entry) { return !is_open(entry.first); }) > 0 || compress;
      for (const int job : waiting_) {
        if (compress && reserved_.erase(job) > 0) reserve(job);
      }
    } while (!start_due());
    for (const int job : std::vector(waiting_)) {
      if (reserved_.contains(job) || !is_open(job) || try_start_in_gap(job)) continue;
      if (rules_.depth == 0 || std::ssize(reserved_) < rules_.depth) reserve(job);
    }
  }

  /// False if it stopped at a closed limit.
  bool start_due() {
    for (const int job : std::vector(waiting_)) {
      if (!reserved_.contains(job) || reserved_.at(job).from != now_) continue;
      if (!is_open(job)) return false;
      reserved_.erase(job);
      if (!try_start_in_gap(job)) throw std::logic_error("a reservation could not be kept");
    }
    return true;
  }

  bool is_plan_broken() const {
    for (const auto& [job, booking] : reserved_) {
      if (booking.from < now_) return true;
    }
    return counted_nodes_ > 0 ? !has_count(0, now_, now_ + SimTime{1}, bookings())
                              : planned_at(now_, bookings()).is_overdrawn();
  }

  bool try_start_in_gap(int job) {
    if (!find_place(ways_[job], machine_)) return false;
    const SimTime until = now_ + estimate_of(jobs_[job]);
    if (counted_nodes_ == 0) return try_start(job, planned_over(now_, until, bookings()));
    return has_count(std::ssize(ways_[job].front().needs), now_, until, bookings()) && try_start(job, machine_);
  }

  void reserve(int job) {
    const std::vector<Booking> others = bookings();
    std::set<SimTime> starts{now_};
    for (const Booking& booking : others) starts.insert(booking.until);
    for (const SimTime from : starts) {
      const SimTime until = from + estimate_of(jobs_[job]);
      std::optional<Place> place;
      if (counted_nodes_ > 0) {
        const auto count = std::ssize(ways_[job].front().needs);
        if (has_count(count, from, until, others)) place.emplace(count);
      } else {
        place = find_place(ways_[job], planned_over(from, until, others));
      }
      if (!place) continue;
      reserved_[job] = {from, until, *place};
      return;
    }
  }

  std::vector<Booking> bookings() const {
    std::vector<Booking> all;
    all.reserve(running_.size() + reserved_.size());
    for (const Attempt& attempt : running_)
      all.push_back({now_, std::max(expected_end_of(attempt), now_ + SimTime{1}), attempt.place});
    for (const auto& [job, booking] : reserved_) all.push_back(booking);
    return all;
  }

  /// The moments of an interval at which use can be at its highest.
  static std::set<SimTime> peaks(SimTime from, SimTime until, const std::vector<Booking>& all) {
    std::set<SimTime> times{from};
    for (const Booking& booking : all) {
      if (from < booking.from && booking.from < until) times.insert(booking.from);
    }
    return times;
  }

  bool has_count(std::ptrdiff_t count, SimTime from, SimTime until, const std::vector<Booking>& all) const {
    for (const SimTime time : peaks(from, until, all)) {
      std::ptrdiff_t used = count;
      for (const Booking& booking : all) {
        if (booking.from <= time && time < booking.until) used += std::ssize(booking.place);
      }
      if (used > counted_nodes_) return false;
    }
    return true;
  }

  Machine planned_at(SimTime time, const std::vector<Booking>& all) const {
    Machine then = empty_;
    for (const Booking& booking : all) {
      if (booking.from <= time && time < booking.until) then.take(booking.place);
    }
    return then;
  }

  Machine planned_over(SimTime from, SimTime until, const std::vector<Booking>& all) const {
    Machine least = empty_;
    for (const SimTime time : peaks(from, until, all)) least.intersect(planned_at(time, all));
    return least;
  }

  /// The size of the one set out of which every job takes whole nodes, or 0 if there is none.
  std::ptrdiff_t nodes_if_all_whole() const {
    std::set<std::vector<int>> sets;
    for (const std::vector<Way>& ways : ways_) {
      if (ways.size() > 1) return 0;
      for (const Way& way : ways) {
        const Need& last = way.needs.back();
        for (const int node : way.nodes) {
          if (last.devices == 0 || last.devices * last.share != empty_.free_gpus(node)) return 0;
        }
        sets.insert(way.nodes);
      }
    }
    return sets.size() == 1 ? std::ssize(*sets.begin()) : 0;
  }

  const std::vector<TestJob>& jobs_;
  const Rules& rules_;
  const Machine empty_;
  std::vector<std::vector<Way>> ways_;  ///< By job.
  std::ptrdiff_t counted_nodes_ = 0;

  SimTime now_{};
  Machine machine_;
  std::vector<int> waiting_;
  std::vector<Attempt> running_;
  std::vector<Account> accounts_;   ///< By job, as are the next two.
  std::vector<SimTime> estimates_;  ///< The time that it was expected to need at its last start.
  std::vector<Neighbours> neighbours_;
  std::map<int, Booking> reserved_;  ///< By job.
  bool has_ended_ = false;
  Schedule schedule_;
};

/// Scores by `node_sign` times the node's free GPUs, then by node, then by `device_sign` times the device's free share.
auto by_free_gpus(double node_sign, double device_sign) {
  return [=](const Moment&, const Machine& machine, const Holding& holding) {
    const Milli on_device = holding.devices.empty() ? 0 : machine.devices(holding.node)[holding.devices.front()].share;
    return Score{node_sign * to_gpus(machine.free_gpus(holding.node)), static_cast<double>(holding.node),
                 device_sign * to_gpus(on_device)};
  };
}

}  // namespace

Rules rules_named(std::string_view policy) {
  Rules rules{.placement = by_free_gpus(1, 1)};
  for (const policies::PartChoice& part : policy_named(policy).parts) {
    if (part.name == "sjf") rules.order = [](const TestJob& job) { return estimate_of(job).count(); };
    if (part.name == "priority") rules.order = [](const TestJob& job) { return -job.priority; };
    if (part.name == "skip") rules.admission = Admission::skip;
    if (part.name == "easy") rules.admission = Admission::easy;
    if (part.name == "easy-sjbf") rules.admission = Admission::easy_sjbf;
    if (part.name == "conservative") rules.admission = Admission::conservative;
    if (part.name == "preempt") rules.preemption.emplace();
    if (part.name == "first-fit") rules.placement = by_free_gpus(0, 1);
    if (part.name == "spread") rules.placement = by_free_gpus(-1, -1);
  }
  return rules;
}

Schedule simulate(const TestScenario& scenario, const Rules& rules) { return Oracle(scenario, rules).run(); }

}  // namespace farm::testing::oracle
