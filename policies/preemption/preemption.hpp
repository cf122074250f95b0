#pragma once

#include "policies/component.hpp"

namespace farm::policies {

class Dispatcher;

/// Who gives way?
class Preemption : public Component {
 public:
  /// Before the admission's turn in each decision with jobs waiting.
  virtual void prepare(Dispatcher& /*dispatcher*/) {}
  /// Stops or moves running jobs so that a waiting one has room, and says whether it did. It must leave everything
  /// alone if that cannot be done, and must not undo its own work within a decision.
  virtual bool make_room(Dispatcher& dispatcher, JobId job) = 0;
  /// The same for a job that a gate holds, which must then pass the gates too.
  virtual bool make_way(Dispatcher& /*dispatcher*/, JobId /*job*/) { return false; }
  /// Whether a project can take back its quota from any job that borrows it.
  virtual bool always_reclaims() const { return false; }
};

}  // namespace farm::policies
