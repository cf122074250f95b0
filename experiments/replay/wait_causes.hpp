#pragma once

#include <array>
#include <string_view>

namespace farm::experiments::wait_cause {

struct Declared {
  std::string_view name;
  std::string_view meaning;
};

inline constexpr Declared policy{"policy", "It had room, and the policy chose not to start it"};
inline constexpr Declared failed{"failed devices", "It would have had room but for faults"};
inline constexpr Declared downtime{"downtime", "It would have had room but for a planned downtime"};
inline constexpr Declared owners{"owners", "It would have had room if no owner had kept a desktop"};
inline constexpr Declared too_few_gpus{"too few GPUs", "Fewer GPUs of its kind were idle than it needs"};
inline constexpr Declared too_few_npus{"too few NPUs", "Fewer NPUs of its kind were idle than it needs"};
inline constexpr Declared memory{"memory", "Devices had room, but not the GPU or host memory"};
inline constexpr Declared cpus{"CPUs", "Devices had room, but their nodes lacked the CPUs"};
inline constexpr Declared fragmented{"fragmented", "Enough devices were idle, but scattered"};
inline constexpr Declared round{"round", "It had room, but the next round had not come"};
/// Not among `all`, since few runs have it.
inline constexpr Declared earlier{"before the window", "It had room, but by the log it had not started yet"};

/// `policy` is first, as `Schedule::own_turn`. The rest are in the order in which they are asked; a policy or a limit
/// may name others.
inline constexpr std::array all{
    policy,
    failed,
    downtime,
    owners,
    too_few_gpus,
    too_few_npus,
    memory,
    cpus,
    fragmented,
    Declared{"quota", "It had room, but its project was at its quota"},
    Declared{"reservation", "It had room, but would have delayed another job"},
    Declared{"behind", "It had room, but another job was ahead of it"},
    Declared{"qos", "It had room, but its user was at a limit of its QOS"},
    Declared{"power", "It had room, but would have passed the power budget"},
    Declared{"headroom", "It had room, but that was kept for lighter jobs"},
    Declared{"drain", "It had room, but would have run into a downtime"},
    Declared{"outranked", "It had room, but other jobs ranked higher"},
    round,
};

}  // namespace farm::experiments::wait_cause
