#include "engine/effects/power/energy_meter.hpp"

#include <functional>
#include <limits>

namespace farm {
namespace energy {

constexpr Quantity total{"energy", "J", Better::lower, "What all CPUs and GPUs use in the window, idle included",
                         EnergyMeter::traits};
constexpr Quantity active{"energy_active", "J", Better::lower, "The part of energy that jobs draw above idle",
                          worded(EnergyMeter::traits, "energy above idle")};
constexpr Quantity idle{"energy_idle", "J", Better::lower, "The part of energy that an empty cluster would use too",
                        worded(EnergyMeter::traits, "idle energy")};
constexpr Quantity per_job{"energy_per_job", "J", Better::lower,
                           "Energy divided by the number of jobs that finish in the window", EnergyMeter::traits};
constexpr Quantity per_work{"energy_per_gpu_hour", "J", Better::lower,
                            "Energy divided by the work done in the window, in GPU-hours at full speed. Delaying work "
                            "lowers energy, but not this",
                            EnergyMeter::traits};
constexpr Quantity cost{"energy_cost", "money", Better::lower, "What the energy costs at power.price",
                        EnergyMeter::traits};

constexpr Quantity of_job{"energy", "J", Better::lower, "All that it drew above idle"};
constexpr Quantity of_job_in_window{"energy_in_window", "J", Better::lower,
                                    "The part of that in the window; these sum to energy_active"};

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr double seconds_per_hour = 3600;
constexpr double joules_per_kilowatt_hour = 3.6e6;

double per(double joules, double amount) { return amount > 0 ? joules / amount : missing; }

}  // namespace energy

EnergyMeter::EnergyMeter(const RunState& state, const Power& power_effect)
    : state_(state),
      settings_(power_effect.settings()),
      idle_watts_(power_effect.actual().idle_watts),
      ledger_(state, power_effect, power_effect.actual()),
      of_past_attempts_{.joules = std::vector<double>(state.job_count())} {}

std::vector<const Quantity*> EnergyMeter::metrics() {
  using namespace energy;
  return {&total, &active, &idle, &per_job, &per_work, &cost, &power_mean, &power_peak};
}

double EnergyMeter::work_in(const Running& running, Work done) const {
  return to_gpus(running.gpus) * to_seconds(done);
}

Work EnergyMeter::done_by_now(const Running& running) const {
  Progress progress = state_.progress[running.slot];
  progress.advance(state_.now);
  return progress.done();
}

void EnergyMeter::on_start(const Running& running) {
  ledger_.add(running);
  of_past_attempts_.work -= work_in(running, state_.progress[running.slot].done());
}

void EnergyMeter::on_stop(const Running& running, StopReason reason) {
  of_past_attempts_.joules[running.job] += ledger_.remove(running);
  of_past_attempts_.work +=
      work_in(running, reason == StopReason::finished ? state_.job(running.job).work() : done_by_now(running));
  of_past_attempts_.jobs_finished += static_cast<int>(reason == StopReason::finished);
}

EnergyMeter::Totals EnergyMeter::totals_now() const {
  Totals totals = of_past_attempts_;
  for (const Running& running : state_.slots) {
    if (running.job == no_job) continue;
    totals.joules[running.job] += ledger_.joules_of(running);
    totals.work += work_in(running, done_by_now(running));
  }
  return totals;
}

void EnergyMeter::on_window_open(const RunState& state, SimTime end) {
  is_open_ = true;
  slices_.open(state.now, end);
  at_open_ = totals_now();
}

void EnergyMeter::on_window_close(const RunState& /*state*/) {
  is_open_ = false;
  at_close_ = totals_now();
}

void EnergyMeter::on_advance(const RunState& state, SimTime until) {
  if (!is_open_ || until == state.now) return;
  slices_.add(until, {watts()});
  peak_ = std::max(peak_, watts());
}

void EnergyMeter::report(const RunState& state, RunOutput& output) {
  if (state.find<FillMode>() != nullptr) return;
  const double seconds = slices_.seconds() > 0 ? slices_.seconds() : energy::missing;
  const double joules = slices_.mean(0) * seconds;
  output.add(energy::total, joules);
  output.add(energy::active, joules - idle_watts_ * seconds);
  output.add(energy::idle, idle_watts_ * seconds);
  output.add(energy::per_job,
             energy::per(joules, static_cast<double>(at_close_.jobs_finished - at_open_.jobs_finished)));
  output.add(energy::per_work, energy::per(joules, (at_close_.work - at_open_.work) / energy::seconds_per_hour));
  output.add(energy::cost, joules / energy::joules_per_kilowatt_hour * settings_.price.value_or(energy::missing));
  output.add(power_mean, slices_.mean(0));
  output.add(power_peak, seconds > 0 ? peak_ : energy::missing);
  output.series.push_back({&power, slices_.series(0)});
  if (output.jobs.empty()) return;
  std::vector<double> in_window(state_.job_count());
  std::ranges::transform(at_close_.joules, at_open_.joules, in_window.begin(), std::minus{});
  output.jobs.push_back({&energy::of_job, of_past_attempts_.joules, {}});
  output.jobs.push_back({&energy::of_job_in_window, std::move(in_window), {}});
}

}  // namespace farm
