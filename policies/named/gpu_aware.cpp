#include "policies/admission/headroom.hpp"
#include "policies/named/handed_options.hpp"
#include "policies/order/aged_size.hpp"

namespace farm::policies {

Part gpu_aware_policy() {
  const Recipe recipe = [](const Options& options) {
    return PolicyChoice{{part_with("aged-size", {AgedSize::patience_option()}, options),
                         part_with("headroom", headroom_options(), options),
                         {"aligned"}}};
  };
  return {"gpu-aware",
          "farm's own: small, short jobs go first, and waiting jobs age so that none starves\n"
          "It aims at a lower mean wait than easy's, at the price of a longer longest wait. It relies on run-time "
          "estimates and ignores priorities. Where jobs can be stopped, use gpu-aware+preempt.",
          recipe, headroom_options()};
}

}  // namespace farm::policies
