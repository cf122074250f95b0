#pragma once

#include <cstdint>
#include <vector>

#include "engine/kernel/observer.hpp"
#include "tests/support/oracle_machine.hpp"

namespace farm::testing {

/// Keeps books of its own on a run, device by device, and throws std::logic_error as soon as
/// - a device, CPUs or memory are over-allocated, or the engine's free space differs from the books;
/// - a job starts while it is not waiting, or on other than what it asked for;
/// - a job runs past its limit, or does not end exactly once;
/// - work is not conserved: a job's time on the GPUs is its run time, or at least that if it was ever stopped.
class InvariantChecker final : public Observer {
 public:
  /// Where effects change speeds or add pauses, time on the GPUs says nothing of work, and is not checked against it.
  enum class Speeds : std::uint8_t { full, changing };

  explicit InvariantChecker(Speeds speeds = Speeds::full) : speeds_(speeds) {}

  void on_begin(const RunState& state) override;
  void on_arrival(JobId job) override;
  void on_start(const Running& running) override;
  void on_stop(const Running& running, StopReason reason) override;
  void on_withdraw(const Piece& piece) override;
  void on_restore(const Piece& piece) override;
  void on_advance(const RunState& state, SimTime until) override;
  void report(const RunState& state, RunOutput& output) override;

 private:
  enum class Stage : std::uint8_t { to_come, waiting, running, ended };
  struct Account {
    Stage stage = Stage::to_come;
    SimTime started{};
    SimTime ran{};
    bool was_stopped = false;
    oracle::Place place;
  };

  void require(bool holds, const char* rule, JobId job = -1) const;
  void move(JobId job, Stage from, Stage to);
  void check_request(JobId job) const;

  Speeds speeds_;
  const RunState* state_ = nullptr;
  std::vector<NodeGroup> nodes_;  ///< One group a node, in the run's order.
  oracle::Machine machine_{nodes_};
  std::vector<Account> accounts_;
};

/// `run`, under an InvariantChecker.
Schedule run_checked(const ScenarioSettings& settings, const PolicyFactory& policy, Seed seed = {},
                     InvariantChecker::Speeds speeds = InvariantChecker::Speeds::full);

}  // namespace farm::testing
