#include "policies/order/aged_size.hpp"

#include "policies/api/parts.hpp"
#include "policies/api/registry.hpp"
#include "policies/order/peer_estimates.hpp"

namespace farm::policies {
namespace {

// The key never changes, and yet it ages jobs: later arrivals get later keys.
class AgedSizeOrder final : public Order {
 public:
  AgedSizeOrder(const View& view, const Options& options) : sizes_(view, options), peers_(view) {}

 private:
  QueuePlace place_of(const View& view, JobId job) override {
    return {.key = sizes_.due(view.job(job), view.time_needed(job), peers_.factor(job)).count()};
  }

  bool stands_still() const override { return true; }

  AgedSize sizes_;
  PeerEstimates peers_;
};

}  // namespace

Part aged_size_order() {
  return {"aged-size",
          "Earliest due first: the longer a job and the more its GPUs, the later after its arrival it is due",
          maker<Order, AgedSizeOrder>(),
          {AgedSize::patience_option()}};
}

}  // namespace farm::policies
