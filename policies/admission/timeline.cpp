#include "policies/admission/timeline.hpp"

#include <algorithm>
#include <bit>

namespace farm::policies {
namespace {

std::uint64_t device_bit(int device) { return std::uint64_t{1} << (device % devices_per_bank); }

/// Repeats one of the rows of that width, right after itself.
template <class Item>
void repeat_row(std::vector<Item>& items, std::ptrdiff_t width, int row) {
  items.resize(items.size() + width);
  std::copy_backward(items.begin() + row * width, items.end() - width, items.end());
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

Timeline::Timeline(const NodeType& type, bool with_shares)
    : first_gpus_(type.capacity()),
      type_(&type),
      banks_((type.gpus + devices_per_bank - 1) / devices_per_bank),
      tracked_(with_shares ? type.gpus : 0),
      steps_{{-never, type.capacity(), type.cpus, type.memory}},
      devices_(tracked_, {.share = one_gpu, .memory = Demand{.share = one_gpu}.memory_on(type)}) {
  for (int bank = 0; bank < banks_; ++bank) idle_.push_back(devices_of({.whole = true}, bank));
}

void Timeline::change(int sign, const Piece& piece, SimTime from, SimTime until, SimTime now) {
  if (until <= now) return;
  erase(0, step_at(now));
  steps_.front().from = now;
  const int first = split_at(std::max(from, now));
  const int end = until >= never ? size() : split_at(until);
  for (int step = first; step < end; ++step) change_step(sign, piece, step);
  join_to_previous(end);
  join_to_previous(first);
  first_gpus_ = steps_.front().gpus;
  first_end_ = end_of(0);
}

bool Timeline::is_free(const Piece& piece, SimTime time) const {
  const int step = step_at(time);
  if (steps_[step].cpus < piece.cpus || steps_[step].memory < piece.memory) return false;
  if (piece.is_share() && tracked_ > 0) {
    const FreeDevice& free = devices_[step * tracked_ + piece.first_device()];
    return free.share >= piece.share && free.memory >= piece.gpu_memory && (free.taken & piece.slices) == 0;
  }
  for (int bank = 0; bank < banks_; ++bank) {
    if ((devices_of(piece, bank) & ~idle_[step * banks_ + bank]) != 0) return false;
  }
  return true;
}

SimTime Timeline::search(const Demand& demand, SimTime length, SimTime from, SimTime latest, Room& scratch) const {
  const Milli gpus = demand.gpus();
  const auto suffices = [&](const Step& step) {
    return step.gpus >= gpus && step.cpus >= demand.cpus && step.memory >= demand.memory;
  };
  // Totals rule out most starts; only the rest need a look at single devices.
  for (int first = step_at(from), next = first; first < size();) {
    const SimTime start = std::max(from, steps_[first].from);
    if (start > latest) break;
    while (next < size() && steps_[next].from < start + length && suffices(steps_[next])) ++next;
    if (next < size() && steps_[next].from < start + length) {
      first = ++next;
      continue;
    }
    if (gpus == type_->capacity()) return start;
    if (banks_ == 1 && !demand.is_share() && demand.models == 0) {
      if (keeps_idle(demand.devices, first++, next)) return start;
      continue;
    }
    intersect(first++, start + length, scratch);
    if (scratch.holds(demand)) return start;
  }
  return never;
}

/// Whether that many devices of a node with one bank stay idle through those steps.
bool Timeline::keeps_idle(int devices, int first, int end) const {
  std::uint64_t idle = idle_[first];
  for (int step = first + 1; step < end; ++step) idle &= idle_[step];
  for (; devices > 0 && idle != 0; --devices) idle &= idle - 1;
  return devices == 0;
}

Timeline::Gap Timeline::gap_around(SimTime from, SimTime until, Milli least_gpus) const {
  int first = step_at(from);
  int last = first;
  Milli most = steps_[first].gpus;
  while (end_of(last) < until && last + 1 < size()) most = std::max(most, steps_[++last].gpus);
  while (first > 0 && steps_[first - 1].gpus >= least_gpus) --first;
  while (last + 1 < size() && steps_[last + 1].gpus >= least_gpus) ++last;
  return {steps_[first].from, end_of(last), most};
}

int Timeline::step_at(SimTime time) const {
  if (end_of(0) > time) return 0;
  const auto has_begun = [time](const Step& step) { return step.from <= time; };
  return static_cast<int>(std::partition_point(steps_.begin() + 1, steps_.end(), has_begun) - steps_.begin()) - 1;
}

std::uint64_t Timeline::devices_of(const Piece& piece, int bank) const {
  if (!piece.whole) return bank == piece.bank ? piece.devices : 0;
  return ~std::uint64_t{0} >> std::max(0, (bank + 1) * devices_per_bank - type_->gpus);
}

void Timeline::intersect(int first, SimTime until, Room& room) const {
  room.type = type_;
  room.cpus = steps_[first].cpus;
  room.memory = steps_[first].memory;
  room.idle.assign(idle_.begin() + first * banks_, idle_.begin() + (first + 1) * banks_);
  room.devices.assign(devices_.begin() + first * tracked_, devices_.begin() + (first + 1) * tracked_);
  for (int step = first + 1; step < size() && steps_[step].from < until; ++step) {
    room.cpus = std::min(room.cpus, steps_[step].cpus);
    room.memory = std::min(room.memory, steps_[step].memory);
    for (int bank = 0; bank < banks_; ++bank) room.idle[bank] &= idle_[step * banks_ + bank];
    for (int device = 0; device < tracked_; ++device) {
      FreeDevice& least = room.devices[device];
      const FreeDevice& free = devices_[step * tracked_ + device];
      least = {std::min(least.share, free.share), static_cast<Slices>(least.taken | free.taken),
               std::min(least.memory, free.memory)};
    }
  }
}

void Timeline::change_step(int sign, const Piece& piece, int step) {
  steps_[step].gpus += Milli{sign} * piece.device_count * piece.share;
  steps_[step].cpus += sign * piece.cpus;
  steps_[step].memory += sign * piece.memory;
  for (int bank = 0; bank < banks_; ++bank) {
    std::uint64_t& idle = idle_[step * banks_ + bank];
    const std::uint64_t changed = devices_of(piece, bank);
    if (tracked_ == 0) {
      idle ^= changed;
      continue;
    }
    for (std::uint64_t rest = changed; rest != 0; rest &= rest - 1) {
      const int device = bank * devices_per_bank + std::countr_zero(rest);
      FreeDevice& free = devices_[step * tracked_ + device];
      free.change(sign, piece);
      idle = free.share == one_gpu ? idle | device_bit(device) : idle & ~device_bit(device);
    }
  }
}

int Timeline::split_at(SimTime time) {
  const int step = step_at(time);
  if (steps_[step].from == time) return step;
  repeat_row(steps_, 1, step);
  repeat_row(idle_, banks_, step);
  repeat_row(devices_, tracked_, step);
  steps_[step + 1].from = time;
  return step + 1;
}

void Timeline::join_to_previous(int step) {
  if (step == 0 || step == size()) return;
  const Step& one = steps_[step - 1];
  const Step& other = steps_[step];
  if (one.gpus != other.gpus || one.cpus != other.cpus || one.memory != other.memory) return;
  const auto idle = idle_.begin() + step * banks_;
  const auto devices = devices_.begin() + step * tracked_;
  if (std::equal(idle - banks_, idle, idle) && std::equal(devices - tracked_, devices, devices)) {
    erase(step, step + 1);
  }
}

void Timeline::erase(int first, int end) {
  if (first == end) return;
  steps_.erase(steps_.begin() + first, steps_.begin() + end);
  idle_.erase(idle_.begin() + first * banks_, idle_.begin() + end * banks_);
  devices_.erase(devices_.begin() + first * tracked_, devices_.begin() + end * tracked_);
}

}  // namespace farm::policies
