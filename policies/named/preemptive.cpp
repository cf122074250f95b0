#include "policies/named/handed_options.hpp"
#include "policies/preemption/stopper.hpp"

namespace farm::policies {

// The simulators of these policies choose victims by a count of GPUs, as `rerank` does. On nodes, that stops jobs for
// one that then finds no place.
Part srtf_policy() {
  const Recipe recipe = [](const Options& options) {
    return PolicyChoice{{{"least-remaining"}, {"skip"}, part_with("preempt", with_stop_options(), options)}};
  };
  return {"srtf",
          "Shortest remaining time first, with preemption\n"
          "A job is stopped only if that makes room; srtf+rerank is the form in Lucid's simulator.",
          recipe, with_stop_options()};
}

Part tiresias_policy() {
  const Recipe recipe = [](const Options& options) {
    return PolicyChoice{.parts = {{"las", {{"threshold", options.duration("threshold")}}},
                                  {"skip"},
                                  part_with("preempt", with_stop_options(), options)},
                        .interval = std::chrono::seconds{60}};
  };
  return {"tiresias",
          "Tiresias: jobs that have had little GPU time preempt those that have had much\n"
          "There are two levels, each served in order of arrival, and a decision every 60 s. A job is stopped only if "
          "that makes room; tiresias+rerank is the form in Lucid's simulator.",
          recipe,
          with_stop_options({{"threshold", SimTime{std::chrono::hours{5}},
                              "A job drops to the lower level once it has had this much GPU time"}})};
}

}  // namespace farm::policies
