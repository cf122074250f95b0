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
          "farm's own: light jobs first, with ageing that follows the backlog, and placement against waste", recipe,
          headroom_options()};
}

}  // namespace farm::policies
