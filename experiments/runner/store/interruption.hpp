#pragma once

#include <stdexcept>

namespace farm::experiments {

class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(int signal) : std::runtime_error("interrupted"), signal_(signal) {}

  int exit_status() const { return 128 + signal_; }

 private:
  int signal_;
};

/// While this lives, SIGINT and SIGTERM ask the process to stop; one that comes seconds after the first ends it at
/// once. A limit on the size of files becomes a failed write.
class InterruptionGuard {
 public:
  InterruptionGuard();
  InterruptionGuard(const InterruptionGuard&) = delete;
  InterruptionGuard& operator=(const InterruptionGuard&) = delete;
  ~InterruptionGuard();
};

/// Throws Interrupted if such a signal has come.
void stop_if_interrupted();

}  // namespace farm::experiments
