#include "policies/named/handed_options.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {

// The simulators of these policies choose victims by a count of GPUs, as `rerank` does. On nodes, that stops jobs for
// one that then finds no place.
Part srtf_policy() {
  const Recipe recipe = [](const Options& options) {
    return PolicyChoice{{{"least-remaining"}, {"skip"}, part_with("preempt", with_stop_options(), options)}};
  };
  return {"srtf", "Shortest remaining time first, with preemption", recipe, with_stop_options()};
}

Part tiresias_policy() {
  const Recipe recipe = [](const Options& options) {
    return PolicyChoice{.parts = {{"las", {{"threshold", options.duration("threshold")}}},
                                  {"skip"},
                                  part_with("preempt", with_stop_options(), options)},
                        .interval = std::chrono::seconds{60}};
  };
  return {"tiresias", "Two levels of least attained service, with preemption, in rounds of 60s", recipe,
          with_stop_options({{"threshold", SimTime{std::chrono::hours{5}},
                              "The GPU time after which a job drops to the lower level"}})};
}

}  // namespace farm::policies
