#pragma once

#include <vector>

#include "engine/model/units.hpp"

namespace farm::policies {

/// The GPU time that each of some accounts has had, running jobs included, with each moment's worth halving every
/// half-life. Exact, with no periodic pass.
///
/// Old usage is not shrunk: new usage counts for more instead. So an idle account never changes, and an instant costs
/// one exponential however many accounts are read.
class DecayedUsage {
 public:
  /// A half-life of 0 means no decay.
  DecayedUsage(SimTime half_life, SimTime now) : half_life_(half_life), origin_(now), now_(now) {}

  /// Time must not go back.
  void advance(SimTime now);
  /// From now on the account holds that many more GPUs.
  void change(int account, Milli gpus);
  /// Adds that many GPUs from `start` to `end`, which was not charged as it happened.
  void add_past(int account, double gpus, SimTime start, SimTime end);
  /// Makes the account's usage worth that many GPU-seconds of this moment.
  void restate(int account, double gpu_seconds);
  /// In a unit that all accounts share, and that changes with time.
  double of(int account) const {
    if (account >= std::ssize(accounts_)) return 0;
    const Account& entry = accounts_[account];
    return entry.used + to_gpus(entry.held) * (clock_ - entry.since);
  }
  /// Whether its usage grows as time passes.
  bool is_busy(int account) const { return account < std::ssize(accounts_) && accounts_[account].held != 0; }
  /// When `advance` moves this, the usage of idle accounts changes too.
  SimTime origin() const { return origin_; }

 private:
  struct Account {
    double used = 0;  ///< Until the clock read `since`.
    double since = 0;
    Milli held = 0;
  };

  SimTime half_life_;
  SimTime origin_;
  SimTime now_;
  double clock_ = 0;  ///< What one GPU held from `origin_` until now is worth.
  std::vector<Account> accounts_;
};

}  // namespace farm::policies
