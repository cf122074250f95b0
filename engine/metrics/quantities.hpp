#pragma once

#include "engine/model/run_output.hpp"

/// What both a timed run and a fill report. A fill reports how it ends, but for the two means, which are over arrivals.
namespace farm::quantity {

inline constexpr Quantity jobs{"jobs", "jobs", Better::neither, "Measured jobs: neither warm-up nor rejected"};
inline constexpr Quantity rejected{"jobs_rejected",
                                   "jobs",
                                   Better::lower,
                                   "Jobs past the warm-up that could never run on this cluster",
                                   {.guards = {.arrivals = true, .batch = true}, .with_less_load = Tendency::falls}};
inline constexpr Quantity offered_load{"offered_load",
                                       "share",
                                       Better::neither,
                                       "Mean GPU demand in the window if no job waited, over capacity",
                                       {.with_less_load = Tendency::falls}};
inline constexpr Quantity gpu_utilization{
    "gpu_utilization",
    "share",
    Better::higher,
    "Share of GPU capacity that jobs hold",
    {.guards = {.fill = true}, .set_by_arrivals = true, .with_less_load = Tendency::falls}};
inline constexpr Quantity gpu_memory_utilization{"gpu_memory_utilization",
                                                 "share",
                                                 Better::higher,
                                                 "Share of GPU memory that jobs hold, over the nodes that state theirs",
                                                 {.with_less_load = Tendency::falls}};
inline constexpr Quantity fragmentation_mean{"fragmentation_mean", "share", Better::lower,
                                             "Mean share of free GPU capacity that the typical request cannot use"};
inline constexpr Quantity stranded_mean{
    "stranded_mean",
    "share",
    Better::lower,
    "Mean share of all GPU capacity that is free, but of no use to the typical request",
    {.words = "stranded capacity"}};
inline constexpr Quantity gpu_idle{"gpu_idle", "share", Better::neither,
                                   "Share of GPU capacity neither held nor withdrawn; the idle_* metrics sum to it"};
inline constexpr Quantity fragmentation{"fragmentation", "share", Better::lower,
                                        "Share of free GPU capacity that the typical request cannot use"};

}  // namespace farm::quantity
