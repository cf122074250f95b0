#pragma once

#include "experiments/tune/trials.hpp"

namespace farm::experiments {

/// The best candidate that iterated racing finds within the budget, which may be the spec as it stands.
///
/// Each round draws candidates, at first all over the ranges and then ever closer to the best so far, as irace does
/// (López-Ibáñez et al., 2016), and races them by successive halving (Karnin et al., 2013). It depends only on the seed
/// and on the runs' results. Throws InputError if the spec refuses every candidate.
Trials::Id search_settings(const Tuning& tuning, Trials& trials, std::uint64_t seed);

}  // namespace farm::experiments
