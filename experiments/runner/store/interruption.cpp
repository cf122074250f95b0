#include "experiments/runner/store/interruption.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace farm::experiments {
namespace {

std::atomic<int> caught_signal = 0;
std::atomic<std::time_t> caught_at = 0;

/// `timeout` and Slurm can deliver one request twice, so only a later signal counts as impatience.
void note_signal(int signal) {
  constexpr std::time_t patience = 2;
  const std::time_t now = std::time(nullptr);
  std::time_t first = 0;
  if (caught_at.compare_exchange_strong(first, now)) {
    caught_signal = signal;
  } else if (now - first >= patience) {
    _exit(128 + signal);
  }
}

}  // namespace

InterruptionGuard::InterruptionGuard() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
}

InterruptionGuard::~InterruptionGuard() {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

void stop_if_interrupted() {
  if (const int signal = caught_signal) throw Interrupted(signal);
}

}  // namespace farm::experiments
