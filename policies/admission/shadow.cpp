#include "policies/admission/shadow.hpp"

#include <utility>

namespace farm::policies {

Shadow::Shadow(const View& view) : view_(view), future_(Space::mere_count(view.cluster())) { view.listen(*this); }

[[gnu::noinline]] void Shadow::make_future() {
  if (view_.space().names_nodes()) future_ = Space(view_.cluster(), view_.shapes());
  has_future_ = true;
}

[[gnu::noinline, gnu::flatten]] SimTime Shadow::reserve(const Shape& shape) {
  if (!has_future_) make_future();
  catch_up();
  const SimTime now = view_.now();
  while (held_.earliest() <= now) release_next();
  bool fits = future_.fits(shape);
  if (std::exchange(reserved_, &shape) != &shape || may_be_earlier_) {
    while (fits && last_release() > now) {
      const Milli last_freed = last_release() == latest_.end ? latest_.gpus : gpus_in(released_.top().id);
      if (future_.free_gpus() - last_freed < shape.gpus()) break;
      // Mostly the last job is still needed, and asking that costs less than holding it and releasing it again.
      if (future_.names_nodes() && !admits(view_.in_slot(released_.top().id).allocation)) break;
      hold_last();
      fits = future_.fits(shape);
    }
  }
  may_be_earlier_ = false;
  for (; !fits; fits = future_.fits(shape)) {
    if (held_.empty()) return never;
    release_next();
  }
  return max_time(now, last_release());
}

[[gnu::flatten]] bool Shadow::admits(const Allocation& allocation) {
  catch_up();
  future_.take(allocation);
  const bool fits = future_.fits(*reserved_);
  future_.give(allocation);
  return fits;
}

void Shadow::on_start(const Running& running) {
  if (running.slot >= std::ssize(places_)) add_slots(running.slot);
  ++changes_;
  places_[running.slot] = unseen_count_;
  unseen_[unseen_count_++] = running.slot;
}

[[gnu::noinline]] void Shadow::add_slots(int slot) {
  places_.resize(2 * slot + 1);
  unseen_.resize(2 * slot + 1);
}

[[gnu::flatten]] void Shadow::on_stop(const Running& running, StopReason /*reason*/) {
  ++changes_;
  if (const int place = places_[running.slot]; place != seen) {
    const int moved = unseen_[--unseen_count_];
    unseen_[place] = moved;
    places_[moved] = place;
    return;
  }
  may_be_earlier_ = true;
  if (held_.contains(running.slot)) {
    held_.erase(running.slot);
    future_.give(running.allocation);
  } else {
    released_.erase(running.slot);
    if (running.expected_end == latest_.end) latest_.gpus -= gpus_in(running.slot);
  }
}

void Shadow::on_withdraw(const Piece& piece) {
  if (!has_future_) make_future();
  ++changes_;
  future_.take(piece);
}

void Shadow::on_restore(const Piece& piece) {
  ++changes_;
  may_be_earlier_ = true;
  future_.give(piece);
}

[[gnu::noinline, gnu::flatten]] void Shadow::track_unseen() {
  for (const int slot : std::span(unseen_).first(unseen_count_)) {
    places_[slot] = seen;
    const Running& running = view_.in_slot(slot);
    if (running.expected_end <= last_release()) {
      released_.push(slot, -running.expected_end);
    } else {
      held_.push(slot, running.expected_end);
      future_.take(running.allocation);
    }
  }
  unseen_count_ = 0;
}

void Shadow::release_next() {
  latest_ = {held_.earliest()};
  for (const SimTime end = latest_.end; held_.earliest() == end;) {
    const int slot = held_.top().id;
    latest_.gpus += gpus_in(slot);
    held_.erase(slot);
    released_.push(slot, -end);
    future_.give(view_.in_slot(slot).allocation);
  }
}

void Shadow::hold_last() {
  latest_ = {};
  for (const SimTime end = last_release(); last_release() == end;) {
    const int slot = released_.top().id;
    released_.erase(slot);
    held_.push(slot, end);
    future_.take(view_.in_slot(slot).allocation);
  }
}

}  // namespace farm::policies
