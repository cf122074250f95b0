#include "policies/order/decayed_usage.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace farm::policies {

void DecayedUsage::advance(SimTime now) {
  if (now == now_) return;
  now_ = now;
  const double elapsed = to_seconds(now - origin_);
  if (half_life_ == SimTime{}) {
    clock_ = elapsed;
    return;
  }
  constexpr double most_doublings = 256;
  const double doublings = elapsed / to_seconds(half_life_);
  if (doublings < most_doublings) {
    clock_ = std::exp2(doublings) - 1;
    return;
  }
  // A new origin, before the numbers overflow.
  const double shrink = std::exp2(-doublings);
  for (Account& account : accounts_) {
    account.used = account.used * shrink + to_gpus(account.held) * (1 - (account.since + 1) * shrink);
    account.since = 0;
  }
  origin_ = now;
  clock_ = 0;
}

void DecayedUsage::change(int account, Milli gpus) {
  if (account >= std::ssize(accounts_)) accounts_.resize(account + 1);
  accounts_[account] = {.used = of(account), .since = clock_, .held = accounts_[account].held + gpus};
}

void DecayedUsage::add_past(int account, double gpus, SimTime start, SimTime end) {
  constexpr double most_doublings = 512;
  const auto clock_at = [&](SimTime time) {
    const double elapsed = to_seconds(time - origin_);
    return half_life_ == SimTime{} ? elapsed : std::exp2(std::min(elapsed / to_seconds(half_life_), most_doublings));
  };
  change(account, 0);
  accounts_[account].used += gpus * (clock_at(end) - clock_at(start));
}

void DecayedUsage::restate(int account, double gpu_seconds) {
  change(account, 0);
  const double per_second = half_life_ == SimTime{} ? 1 : (clock_ + 1) * std::numbers::ln2 / to_seconds(half_life_);
  accounts_[account].used = gpu_seconds * per_second;
}

}  // namespace farm::policies
