#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/model/units.hpp"

// NVIDIA's Multi-Instance GPU, as on the A100 and H100: 7 compute slices and 8 memory slices. An instance takes
// adjacent memory slices from a legal start, and the starts are such that compute never runs out first. The A30
// has 4 of each, and each of its memory slices counts as two here.
namespace farm {

/// A mask of a GPU's memory slices.
using Slices = std::uint8_t;
inline constexpr int mig_compute_slices = 7;
inline constexpr int mig_memory_slices = 8;

/// Where on a GPU an instance may lie. No two of these places overlap.
struct MigSlots {
  Slices starts = 0;
  std::uint8_t width = 0;  ///< 0 for what is no instance.

  Slices at(int start) const { return static_cast<Slices>(((1U << width) - 1) << start); }
  /// The starts that are free beside the slices taken.
  Slices open_starts(Slices taken) const {
    unsigned blocked = 0;
    for (int offset = 0; offset < width; ++offset) blocked |= taken >> offset;
    return static_cast<Slices>(starts & ~blocked);
  }
  /// The slices of the highest open start, which spares the low ones that a 4g needs; 0 if there is none.
  Slices last_open(Slices taken) const {
    const Slices open = open_starts(taken);
    return open == 0 ? Slices{0} : at(static_cast<int>(std::bit_width(open)) - 1);
  }
  /// Whether there is room for it; always, for what is no instance.
  bool fit_beside(Slices taken) const { return width == 0 || open_starts(taken) != 0; }
  bool allow(Slices slices) const {
    return width == 0 ? slices == 0 : slices != 0 && last_open(static_cast<Slices>(~slices)) == slices;
  }

  auto operator<=>(const MigSlots&) const = default;
};

struct MigProfile {
  int compute;
  MigSlots slots;
  int compute_of_gpu = mig_compute_slices;

  /// Of the GPU, which is its share of the compute slices.
  int share() const { return static_cast<int>(compute * one_gpu / compute_of_gpu); }
  MiB memory_of(MiB gpu_memory) const { return gpu_memory * slots.width / mig_memory_slices; }
};

/// Smallest first. The last is the whole GPU.
inline constexpr std::array<MigProfile, 6> mig_profiles{{{1, {0b0111'1111, 1}},
                                                         {1, {0b0101'0101, 2}},
                                                         {2, {0b0001'0101, 2}},
                                                         {3, {0b0001'0001, 4}},
                                                         {4, {0b0000'0001, 4}},
                                                         {7, {0b0000'0001, 8}}}};

inline constexpr std::array<MigProfile, 3> four_slice_mig_profiles{
    {{1, {0b0101'0101, 2}, 4}, {2, {0b0001'0001, 4}, 4}, {4, {0b0000'0001, 8}, 4}}};

/// Those of a GPU with 4 or 7 compute slices.
inline std::span<const MigProfile> mig_profiles_of(int compute_slices) {
  return compute_slices == mig_compute_slices ? std::span<const MigProfile>(mig_profiles) : four_slice_mig_profiles;
}

/// The instances of one GPU: by profile, a mask of their starts.
using MigLayout = std::array<Slices, mig_profiles.size()>;

/// Every legal layout, the empty one included.
std::vector<MigLayout> mig_layouts(int compute_slices = mig_compute_slices);

/// How the GPUs of a node are partitioned.
struct Mig {
  std::optional<MigLayout> fixed;  ///< Without one, instances are made as jobs need them.
  SimTime change_time{};           ///< What a job waits if its instance must be made, or its whole GPU cleared.
  int compute_slices = mig_compute_slices;

  /// The smallest profile on offer with that share and memory, with the starts on offer.
  std::optional<MigProfile> profile_for(int share, MiB memory, MiB gpu_memory) const;

  auto operator<=>(const Mig&) const = default;
};

/// What a job asks for with a profile's name.
struct MigRequest {
  int share;
  MiB gpu_memory;
};

/// From a name such as "3g.40gb", in either case.
std::optional<MigRequest> parse_mig_profile(std::string_view name);
inline constexpr std::string_view mig_profile_advice =
    "write 1, 2, 3, 4 or 7 compute slices and the memory, as in 3g.40gb";

/// The layout, on a GPU with that much memory, of profiles joined by "+", each with an optional count: "3g.40gb +
/// 4x1g.10gb". Throws InputError, without a place, for an unknown profile or instances that no layout holds.
MigLayout parse_mig_layout(std::string_view text, MiB gpu_memory, int compute_slices = mig_compute_slices);

}  // namespace farm
