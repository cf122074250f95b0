#include "policies/order/peer_estimates.hpp"

#include <algorithm>
#include <bit>

namespace farm::policies {
namespace {

// A float's bits are its base-2 logarithm, linear between powers of two. That is close enough, far cheaper than the
// library's, and the same on every machine.
constexpr double bits_per_doubling = 1 << 23;
constexpr auto bits_of_one = std::bit_cast<std::int32_t>(1.0F);

double rough_log2(SimTime time) {
  const auto ticks = static_cast<float>(std::max(time, SimTime{1}).count());
  return (std::bit_cast<std::int32_t>(ticks) - bits_of_one) / bits_per_doubling;
}

float rough_exp2(double power) {
  return std::bit_cast<float>(bits_of_one + static_cast<std::int32_t>(power * bits_per_doubling));
}

}  // namespace

PeerEstimates::PeerEstimates(const View& view) : view_(view), peers_(view.shapes().size()) { view.listen(*this); }

void PeerEstimates::on_arrival(JobId id) {
  constexpr double most_deviations = 2.6;  // Of the errors, by which a like estimate differs from its peers'.
  constexpr int most_averaged = 5;
  const Job& job = view_.job(id);
  const double own = rough_log2(job.estimate);
  Peers& peers = peers_[job.shape];
  while (id >= std::ssize(jobs_)) jobs_.emplace_back();

  const double distance = (own - peers.estimate) * sums_.jobs * (1 / most_deviations);
  const bool is_like = distance * distance < sums_.error_squared * sums_.jobs - sums_.error * sums_.error;
  if (peers.count == 0 || peers.user != job.user || !is_like) {
    peers = {job.user, 1, own};
    return;
  }
  peers.count = std::min(peers.count + 1, most_averaged);
  peers.estimate += (own - peers.estimate) / peers.count;
  const double pull = peers.estimate - own;
  const double trust =
      (sums_.pull_times_error * sums_.jobs - sums_.pull * sums_.error) / (sums_.pull_squared * sums_.jobs);
  jobs_[id] = {static_cast<float>(pull), rough_exp2(std::clamp(trust, 0.0, 1.0) * pull)};
}

void PeerEstimates::on_stop(const Running& running, StopReason reason) {
  if (reason != StopReason::finished) return;
  const double error = rough_log2(view_.time_run(running.job)) - rough_log2(view_.job(running.job).estimate);
  const double pull = jobs_[running.job].pull;
  ++sums_.jobs;
  sums_.error += error;
  sums_.error_squared += error * error;
  sums_.pull += pull;
  sums_.pull_squared += pull * pull;
  sums_.pull_times_error += pull * error;
}

}  // namespace farm::policies
