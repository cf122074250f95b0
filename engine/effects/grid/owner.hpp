#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/model/units.hpp"
#include "engine/workload/distributions/sampler.hpp"

namespace farm::grid {

enum class GpuUse : std::uint8_t {
  idle,
  drawing,  ///< Draws frames, with time to spare in each.
  busy,
  off,  ///< The whole host is.
};

/// What an owner is doing with a host.
struct Activity {
  GpuUse gpu = GpuUse::idle;
  bool cpu_busy = false;
  SimTime frame_time{};  ///< What the owner needs of each frame, while drawing.
  MiB free_memory = unlimited;

  auto operator<=>(const Activity&) const = default;
};

/// How long something lasts, in seconds.
class Length {
 public:
  /// A draw above `longest` lasts just that long. Throws InputError, naming the spec key, for a law with no duration.
  Length(Distribution distribution, SimTime longest, const std::string& key);

  SimTime draw(Random& random) const { return ticks(plain_.draw(random)); }
  /// The length of the one that is under way at a random moment.
  SimTime draw_under_way(Random& random) const { return ticks(biased_.draw(random)); }
  double mean() const { return mean_; }
  double mean_up_to(double cap) const { return plain_.mean_up_to(cap); }
  /// The chance of lasting longer than that. Visits the whole table.
  double survival(double seconds) const;

 private:
  static SimTime ticks(double seconds) { return SimTime{std::max<std::int64_t>(1, std::llrint(seconds * 1e6))}; }

  Sampler plain_;
  LengthBiasedSampler biased_;
  double mean_;
};

/// How an owner behaves: as a semi-Markov process over the activities, or as a log of them that repeats.
struct Habits {
  struct Law {
    Length length;
    Chooser next;
  };
  struct Spell {
    int state = 0;
    SimTime end{};  ///< From the start of the log.
  };

  std::vector<Activity> activities;  ///< By state.
  std::vector<Law> laws;             ///< By state; empty for a log.
  std::vector<Spell> log;
  std::vector<double> time_shares;  ///< By state, in the long run.

  static Habits of_model(std::vector<Activity> activities, std::vector<Law> laws);
  static Habits of_log(std::vector<Activity> activities, std::vector<Spell> log);
};

/// When hosts are switched on and off, whatever their owners are doing.
struct PowerCycle {
  Length uptime;
  Length downtime;
};

/// One host's owner in one run. A copy goes on to do just the same.
class Owner {
 public:
  static constexpr int switched_off = -1;

  /// Starts at a random moment of the owner's long run, or with `from_top` at the first row of a log. `power` may be
  /// null. Both must outlive this.
  Owner(const Habits& habits, const PowerCycle* power, Random random, SimTime now, bool from_top);

  /// A place in the habits' states, or `switched_off`.
  int state() const { return is_on_ ? state_ : switched_off; }
  SimTime since() const { return since_; }
  SimTime until() const { return is_on_ ? std::min(state_end_, power_end_) : power_end_; }
  /// Moves on to what begins at `until()`.
  void advance();

 private:
  void start_model(SimTime now);
  void start_log(SimTime now, bool from_top);
  void start_power(SimTime now);
  SimTime spell_length() const;

  Random random_;
  const Habits* habits_;
  const PowerCycle* power_;
  SimTime since_{};
  SimTime state_end_{};
  SimTime power_end_ = never;
  int state_ = 0;
  int spell_ = 0;
  bool is_on_ = true;
};

}  // namespace farm::grid
