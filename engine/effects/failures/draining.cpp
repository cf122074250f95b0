#include "engine/effects/failures/draining.hpp"

#include <algorithm>

namespace farm {

bool Draining::is_needed(const FailureSettings& settings) {
  return std::ranges::any_of(settings.downtime, &Outage::is_drained);
}

// Within the shortest period each repeating window comes at most once, and together they cut the rest of it into at
// most as many gaps. A job may also have to sit out a repeating downtime of some nodes at the beginning of a gap.
Draining::Draining(const RunState& state, const FailureSettings& settings) : state_(state) {
  SimTime period = never;
  SimTime down{};
  SimTime partly_down{};
  int repeating = 0;
  for (const Outage& window : settings.downtime) {
    if (!window.is_drained && window.every > SimTime{}) partly_down += window.duration;
    if (!window.is_drained) continue;
    windows_.push_back(window);
    if (window.every == SimTime{}) continue;
    period = std::min(period, window.every);
    down += window.duration;
    ++repeating;
  }
  if (repeating > 0) sure_gap_ = (period - down) / repeating - partly_down;
}

void Draining::start(World& world) {
  for (std::int64_t place = 0; place < std::ssize(windows_); ++place) {
    world.set_timer(*this, windows_[place].start += state_.now, place);
  }
  find_next();
}

void Draining::on_timer(World& world, std::int64_t tag) {
  Outage& window = windows_[tag];
  window.start = window.every > SimTime{} ? window.start + window.every : never;
  if (window.start != never) world.set_timer(*this, window.start, tag);
  find_next();
}

void Draining::find_next() { next_start_ = std::ranges::min_element(windows_, {}, &Outage::start)->start; }

}  // namespace farm
