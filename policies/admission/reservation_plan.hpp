#pragma once

#include <memory>
#include <span>

#include "policies/api/dispatcher.hpp"

namespace farm::policies {

/// An interval, as long as its estimate, that is set aside for a waiting job.
struct Reservation {
  JobId job = no_job;
  const Shape* shape = nullptr;
  SimTime length{};
  SimTime start = never;
  Allocation allocation;     ///< Empty in a plan that only counts nodes.
  std::int64_t checked = 0;  ///< The plan's own note of when it last looked for a better place.

  SimTime end() const { return start + length; }
};

/// What will be free from now on, once running jobs and reservations have had their part.
class ReservationPlan {
 public:
  virtual ~ReservationPlan() = default;

  /// Whether the plan leaves these pieces free at this instant.
  virtual bool is_free(std::span<const Piece> pieces) = 0;
  /// Sets a running job's pieces aside from now until a later time, or undoes what is left of that.
  virtual void hold(std::span<const Piece> pieces, SimTime until) = 0;
  virtual void release(std::span<const Piece> pieces, SimTime until) = 0;
  /// Capacity that is gone until further notice. No reservation may stand when it goes.
  virtual void withdraw(const Piece& piece) = 0;
  virtual void restore(const Piece& piece) = 0;

  /// Gives a job the earliest interval that disturbs nothing, or says that none starts by `latest`.
  virtual bool reserve(Reservation& reservation, SimTime latest) = 0;
  /// Lifts a reservation out and puts it back at its earliest place. Says whether it moved.
  virtual bool improve(Reservation& reservation) = 0;
  virtual void cancel(const Reservation& reservation) = 0;
  /// Where the placement would start a job that has no reservation, among the places that stay free for `length`; null
  /// if there is none.
  virtual const Allocation* place(Dispatcher& dispatcher, JobId job, SimTime length) = 0;
};

/// A plan that counts nodes. Null unless every job takes whole nodes, out of the same set.
std::unique_ptr<ReservationPlan> make_count_plan(const View& view);
/// A plan that names devices, CPUs and memory: the earliest time, then the earliest nodes and their lowest devices.
std::unique_ptr<ReservationPlan> make_device_plan(const View& view);

}  // namespace farm::policies
