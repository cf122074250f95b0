#include "policies/admission/timeline.hpp"

#include <algorithm>
#include <bit>

namespace farm::policies {
namespace {

std::uint64_t device_bit(int device) { return std::uint64_t{1} << (device % devices_per_bank); }

/// Without std::popcount, which is a call on the x86-64 that compilers assume.
bool has_at_least(std::uint64_t mask, int count) {
  for (; count > 1 && mask != 0; --count) mask &= mask - 1;
  return count == 0 || mask != 0;
}

}  // namespace

int Room::device_for(const Demand& demand) const {
  const auto has_room = [&](const FreeDevice& free) { return free.holds(demand, *type); };
  return static_cast<int>(std::find_if(devices.begin(), devices.end(), has_room) - devices.begin());
}

bool Room::holds(const Demand& demand) const {
  if (cpus < demand.cpus || memory < demand.memory) return false;
  if (demand.is_share()) return device_for(demand) < std::ssize(devices);
  int count = 0;
  for (const std::uint64_t mask : idle) count += std::popcount(mask & demand.devices_on(*type));
  return count >= demand.devices;
}

void Room::take(NodeId node, const Demand& demand, Allocation& allocation) {
  cpus -= demand.cpus;
  memory -= demand.memory;
  Piece piece{.node = node,
              .cpus = demand.cpus,
              .memory = demand.memory,
              .gpu_memory = demand.memory_on(*type),
              .share = static_cast<std::int16_t>(demand.share)};
  if (demand.is_share()) {
    const int device = device_for(demand);
    piece.slices = demand.slots.last_open(devices[device].taken);
    devices[device].change(-1, piece);
    piece.bank = static_cast<std::int16_t>(device / devices_per_bank);
    piece.devices = device_bit(device);
    piece.device_count = 1;
    return allocation.push_back(piece);
  }
  for (int missing = demand.devices; missing > 0; --missing) {
    while (idle[piece.bank] == 0) {
      if (piece.device_count > 0) {
        allocation.push_back(piece);
        piece = {.node = node, .gpu_memory = piece.gpu_memory, .share = piece.share, .bank = piece.bank};
      }
      ++piece.bank;
    }
    const std::uint64_t lowest = device_bit(std::countr_zero(idle[piece.bank] & demand.devices_on(*type)));
    idle[piece.bank] ^= lowest;
    piece.devices |= lowest;
    ++piece.device_count;
  }
  allocation.push_back(piece);
}

void Room::shrink_space(const Space& space, NodeId node, Trial& trial) const {
  const Piece host{.node = node,
                   .cpus = std::max<Milli>(0, space.node(node).cpus - cpus),
                   .memory = std::max<MiB>(0, space.node(node).memory - memory)};
  if (host.cpus > 0 || host.memory > 0) trial.take(host);
  for (int device = 0; device < std::ssize(devices); ++device) {
    const FreeDevice free = space.device(node, device);
    const FreeDevice& left = devices[device];
    const bool is_all_reserved = free.share - left.share == one_gpu;  // These are taken together, below.
    if (is_all_reserved || free.share == 0 || free == left) continue;
    trial.take({.node = node,
                .devices = std::uint64_t{1} << (device % devices_per_bank),
                .gpu_memory = free.memory - left.memory,
                .device_count = 1,
                .share = static_cast<std::int16_t>(free.share - left.share),
                .bank = static_cast<std::int16_t>(device / devices_per_bank),
                .slices = static_cast<Slices>(left.taken & ~free.taken)});
  }
  for (int bank = 0; bank < std::ssize(idle); ++bank) {
    const std::uint64_t reserved = space.idle_devices(node, bank) & ~idle[bank];
    if (reserved == 0) continue;
    trial.take({.node = node,
                .devices = reserved,
                .device_count = static_cast<std::int16_t>(std::popcount(reserved)),
                .share = one_gpu,
                .bank = static_cast<std::int16_t>(bank)});
  }
}

Timeline::Timeline(const NodeType& type, bool with_shares)
    : type_(&type),
      banks_((type.gpus + devices_per_bank - 1) / devices_per_bank),
      tracked_(with_shares ? type.gpus : 0),
      steps_{{-never, static_cast<std::int32_t>(type.capacity()), 0}, {never, -1, 0}},
      totals_{{type.cpus, type.memory, type.gpus}},
      devices_(tracked_, {.share = one_gpu, .memory = Demand{.share = one_gpu}.memory_on(type)}) {
  for (int bank = 0; bank < banks_; ++bank) idle_.push_back(devices_of({.whole = true}, bank));
}

[[gnu::flatten]] void Timeline::change(int sign, const Piece& piece, SimTime from, SimTime until, SimTime now) {
  if (until <= now) return;
  erase(0, step_at(now));
  steps_.front().from = now;
  const int first = split_at(std::max(from, now));
  const int end = until >= never ? static_cast<int>(steps_.size()) - 1 : split_at(until);
  for (int step = first; step < end; ++step) change_step(sign, piece, steps_[step]);
  join_to_previous(end);
  join_to_previous(first);
}

bool Timeline::is_free(const Piece& piece, SimTime time) const {
  const int row = steps_[step_at(time)].row;
  if (totals_[row].cpus < piece.cpus || totals_[row].memory < piece.memory) return false;
  if (piece.is_share() && tracked_ > 0) {
    const FreeDevice& free = devices_[row * tracked_ + piece.first_device()];
    return free.share >= piece.share && free.memory >= piece.gpu_memory && (free.taken & piece.slices) == 0;
  }
  for (int bank = 0; bank < banks_; ++bank) {
    if ((devices_of(piece, bank) & ~idle_[row * banks_ + bank]) != 0) return false;
  }
  return true;
}

[[gnu::flatten]] SimTime Timeline::earliest(const Demand& demand, const Query& query, Room& scratch) const {
  const Milli gpus = demand.gpus();
  const SimTime latest = std::min(query.latest, never - SimTime{1});
  for (int first = step_at(query.from), next = first;;) {
    while (steps_[first].reach < gpus && steps_[first].from <= latest) ++first;
    const SimTime start = max_time(query.from, steps_[first].from);
    if (start > latest) return never;
    const SimTime until = min_time(start + query.length, query.enough_until);
    next = std::max(next, first);
    while (steps_[next].reach >= gpus && steps_[next].from < until) ++next;
    if (steps_[next].from < until) {
      first = next;
    } else if (const int obstacle = last_obstacle(demand, first, next); obstacle >= first) {
      first = obstacle + 1;
    } else {
      if (masks_decide(demand)) return start;
      intersect(first++, until, scratch);
      if (scratch.holds(demand)) return start;
    }
  }
}

/// The last step from which a demand is seen to have no room until step `end`; below `first` if there is none.
int Timeline::last_obstacle(const Demand& demand, int first, int end) const {
  std::uint64_t devices = demand.devices_on(*type_);
  int step = end - 1;
  for (; step >= first; --step) {
    const int row = steps_[step].row;
    if (totals_[row].cpus < demand.cpus || totals_[row].memory < demand.memory) break;
    if (banks_ != 1) continue;
    devices &= devices_with_room(demand, row);
    if (!has_at_least(devices, demand.devices)) break;
  }
  return step;
}

/// On a node with one bank.
std::uint64_t Timeline::devices_with_room(const Demand& demand, int row) const {
  if (!demand.is_share()) return idle_[row];
  const MiB memory = demand.memory_on(*type_);
  std::uint64_t devices = 0;
  for (int device = 0; device < tracked_; ++device) {
    const FreeDevice& free = devices_[row * tracked_ + device];
    devices |= std::uint64_t{free.share >= demand.share && free.memory >= memory} << device;
  }
  return devices;
}

bool Timeline::may_have_lower_devices(const Demand& demand, const Piece& piece, SimTime from, SimTime until) const {
  if (piece.whole || piece.device_count == 0) return false;
  if (!masks_decide(demand)) return true;
  std::uint64_t lower = (std::bit_floor(piece.devices) - 1) & ~piece.devices;
  for (int step = step_at(from); lower != 0 && steps_[step].from < min_time(until, never); ++step) {
    lower &= devices_with_room(demand, steps_[step].row);
  }
  return lower != 0;
}

Timeline::Holes Timeline::holes(Milli least_reach) const {
  Holes holes{never, {}, never};
  for (const Step* step = steps_.data(); step != &steps_.back(); ++step) {
    if (step->reach < least_reach) continue;
    const SimTime from = step->from;
    while (step->reach >= least_reach) ++step;
    holes.first = min_time(holes.first, from);
    if (step == &steps_.back()) return {holes.first, holes.longest, from};
    holes.longest = max_time(holes.longest, step->from - from);
  }
  return holes;
}

int Timeline::step_at(SimTime time) const {
  if (steps_[1].from > time) return 0;
  // A binary search without branches, whose outcomes could not be predicted.
  std::size_t step = 0;
  for (std::size_t count = steps_.size() - 1; count > 1; count -= count / 2) {
    step += steps_[step + count / 2].from.count() <= time.count() ? count / 2 : 0;
  }
  return static_cast<int>(step);
}

std::uint64_t Timeline::devices_of(const Piece& piece, int bank) const {
  if (!piece.whole) return bank == piece.bank ? piece.devices : 0;
  return ~std::uint64_t{0} >> std::max(0, (bank + 1) * devices_per_bank - type_->gpus);
}

void Timeline::intersect(int first, SimTime until, Room& room) const {
  const int first_row = steps_[first].row;
  room.type = type_;
  room.cpus = totals_[first_row].cpus;
  room.memory = totals_[first_row].memory;
  room.idle.assign(idle_.begin() + first_row * banks_, idle_.begin() + (first_row + 1) * banks_);
  room.devices.assign(devices_.begin() + first_row * tracked_, devices_.begin() + (first_row + 1) * tracked_);
  for (int step = first + 1; steps_[step].from < min_time(until, never); ++step) {
    const int row = steps_[step].row;
    room.cpus = std::min(room.cpus, totals_[row].cpus);
    room.memory = std::min(room.memory, totals_[row].memory);
    for (int bank = 0; bank < banks_; ++bank) room.idle[bank] &= idle_[row * banks_ + bank];
    for (int device = 0; device < tracked_; ++device) {
      FreeDevice& least = room.devices[device];
      const FreeDevice& free = devices_[row * tracked_ + device];
      least = {std::min(least.share, free.share), static_cast<Slices>(least.taken | free.taken),
               std::min(least.memory, free.memory)};
    }
  }
}

void Timeline::change_step(int sign, const Piece& piece, Step& step) {
  Totals& totals = totals_[step.row];
  totals.cpus += sign * piece.cpus;
  totals.memory += sign * piece.memory;
  FreeDevice* const devices = devices_.data() + step.row * tracked_;
  for (int bank = 0; bank < banks_; ++bank) {
    std::uint64_t& idle = idle_[step.row * banks_ + bank];
    const std::uint64_t changed = devices_of(piece, bank);
    if (tracked_ == 0) idle ^= changed;
    for (std::uint64_t rest = tracked_ == 0 ? 0 : changed; rest != 0; rest &= rest - 1) {
      const int device = bank * devices_per_bank + std::countr_zero(rest);
      totals.idle -= static_cast<int>(devices[device].share == one_gpu);
      devices[device].change(sign, piece);
      totals.idle += static_cast<int>(devices[device].share == one_gpu);
      idle = devices[device].share == one_gpu ? idle | device_bit(device) : idle & ~device_bit(device);
    }
  }
  if (tracked_ == 0) totals.idle += sign * piece.device_count;
  std::int32_t reach = totals.idle * static_cast<std::int32_t>(one_gpu);
  for (int device = 0; device < (totals.idle == 0 ? tracked_ : 0); ++device)
    reach = std::max(reach, devices[device].share);
  step.reach = reach;
}

int Timeline::copy_row(int row) {
  if (spare_rows_.empty()) {
    spare_rows_.push_back(static_cast<int>(totals_.size()));
    totals_.emplace_back();
    idle_.resize(idle_.size() + banks_);
    devices_.resize(devices_.size() + tracked_);
  }
  const int copy = spare_rows_.back();
  spare_rows_.pop_back();
  totals_[copy] = totals_[row];
  std::copy_n(idle_.begin() + row * banks_, banks_, idle_.begin() + copy * banks_);
  std::copy_n(devices_.begin() + row * tracked_, tracked_, devices_.begin() + copy * tracked_);
  return copy;
}

int Timeline::split_at(SimTime time) {
  const int step = step_at(time);
  if (steps_[step].from == time) return step;
  steps_.insert(steps_.begin() + step + 1, {time, steps_[step].reach, copy_row(steps_[step].row)});
  return step + 1;
}

void Timeline::join_to_previous(int step) {
  if (step == 0 || steps_[step - 1].reach != steps_[step].reach) return;
  const int one = steps_[step - 1].row;
  const int other = steps_[step].row;
  const auto are_equal = [&](const auto& items, std::ptrdiff_t width) {
    return std::equal(items.begin() + one * width, items.begin() + (one + 1) * width, items.begin() + other * width);
  };
  if (totals_[one] == totals_[other] && are_equal(idle_, banks_) && are_equal(devices_, tracked_))
    erase(step, step + 1);
}

void Timeline::erase(int first, int end) {
  if (first == end) return;
  for (int step = first; step < end; ++step) spare_rows_.push_back(steps_[step].row);
  steps_.erase(steps_.begin() + first, steps_.begin() + end);
}

}  // namespace farm::policies
