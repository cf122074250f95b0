#include "policies/slurm/openings.hpp"

#include <bit>
#include <utility>

namespace farm::policies {
namespace {

constexpr int digest_part_bits = 12;
/// The top bit of each part. It is set in an opening's digest, and a part that is less than the need borrows it.
constexpr Openings::Digest guard_bits = 0x800'800'800'800'800;
constexpr Openings::Digest time_bits = 0x7ff'7ff;

Openings::Digest digest_part(std::int64_t amount, std::int64_t shift) {
  const std::int64_t rounded_up = (amount + (std::int64_t{1} << shift) - 1) >> shift;
  return static_cast<Openings::Digest>(std::clamp<std::int64_t>(rounded_up, 0, 0x7ff));
}

/// So that amounts up to `most` take half of a part's range.
std::int64_t shift_for(std::int64_t most) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(most)));
  return most == unlimited ? 0 : std::max(bits - (digest_part_bits - 2), 0);
}

bool may_meet(Openings::Digest offer, Openings::Digest need) { return (~(offer - need) & guard_bits) == 0; }

}  // namespace

Openings::Openings(const Cluster& cluster, std::span<const int> region_by_node, int regions, SimTime window)
    : regions_(regions), time_shift_(shift_for(window.count())) {
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    const NodeType& type = cluster.type_of(node);
    nodes_.push_back({.free = {type.capacity(), type.cpus, type.memory}, .region = region_by_node[node]});
  }
  for (const NodeType& type : cluster.types()) {
    shifts_ = {std::max(shifts_.gpus, shift_for(type.capacity())), std::max(shifts_.cpus, shift_for(type.cpus)),
               std::max(shifts_.memory, shift_for(type.memory))};
  }
}

Openings::Digest Openings::digest_of_times(SimTime start, SimTime end) const {
  return digest_part((end - start).count(), time_shift_) << digest_part_bits |
         digest_part((end - now_).count(), time_shift_);
}

Openings::Digest Openings::digest(const Amounts& amounts, SimTime start, SimTime end) const {
  return digest_part(amounts.gpus, shifts_.gpus) << 4 * digest_part_bits |
         digest_part(amounts.cpus, shifts_.cpus) << 3 * digest_part_bits |
         digest_part(amounts.memory, shifts_.memory) << 2 * digest_part_bits | digest_of_times(start, end);
}

[[gnu::noinline]] Openings::Cursor Openings::find(Cursor first, Cursor end, Digest need) const {
  return std::find_if(first, end, [&](const Opening& opening) { return may_meet(digests_[opening.id], need); });
}

[[gnu::noinline]] std::uint64_t Openings::sift(std::span<const Opening> openings, Digest need) const {
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t left = openings.size(); left > 0; --left)
    bits = 2 * bits + std::uint64_t{may_meet(digests_[openings[left - 1].id], need)};
  return bits;
}

// Unlike std::upper_bound, it has no branch that depends on the times.
Openings::Cursor Openings::after(Cursor first, Cursor end, SimTime time) {
  if (first == end) return end;
  for (std::ptrdiff_t count = end - first; count > 1; count -= count / 2)
    first += count / 2 & -std::ptrdiff_t{first[count / 2].time <= time};
  return first + int{first->time <= time};
}

const Amounts& Openings::free_at(NodeId node, SimTime time) const {
  const List& own = nodes_[node].openings;
  return free_before(node, after(own.begin(), own.end(), time));
}

const Amounts& Openings::free_before(NodeId node, Cursor next) const {
  return next == nodes_[node].openings.begin() ? nodes_[node].free : rooms_[next[-1].id].free;
}

void Openings::hold(const Piece& piece, SimTime end) {
  for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
    if (end != never) {
      const auto known = find_release(node, end);
      const int id = known != nodes_[node].openings.end() ? known->id : add(node, end);
      ++pieces_[id];
    }
    change_free(node, piece, -1, end);
  }
  list_added(regions_[nodes_[piece.node].region].releases, end);
}

void Openings::release(const Piece& piece, SimTime end) {
  for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
    change_free(node, piece, +1, end);
    const auto known = find_release(node, end);
    if (known == nodes_[node].openings.end() || --pieces_[known->id] > 0) continue;
    spare_.push_back(known->id);
    nodes_[node].openings.erase(known);
  }
  List& list = regions_[nodes_[piece.node].region].releases;
  const auto first = list.begin() + (after(list.begin(), list.end(), end - SimTime{1}) - list.begin());
  const auto last = std::find_if(first, list.end(), [&](const Opening& opening) { return opening.time > end; });
  list.erase(std::remove_if(first, last, [&](const Opening& opening) { return pieces_[opening.id] == 0; }), last);
}

[[gnu::flatten]] void Openings::set_aside(std::span<const NodeId> nodes, SimTime start, SimTime end, int owner) {
  for (const NodeId node : nodes) {
    const int next = std::exchange(nodes_[node].first_interval, static_cast<int>(intervals_.size()));
    if (next < 0) planned_nodes_.push_back(node);
    intervals_.push_back({start, end, owner, next});
    for (const Opening& opening : nodes_[node].openings) {
      if (opening.time >= end) break;
      set_until(opening, min_time(rooms_[opening.id].until, start));
    }
    add(node, end);
  }
  list_added(regions_[nodes_[nodes.front()].region].expiries, end);
}

void Openings::clear(SimTime now) {
  now_ = now;
  for (const NodeId node : planned_nodes_) {
    nodes_[node].first_interval = -1;
    std::erase_if(nodes_[node].openings, [&](const Opening& opening) { return pieces_[opening.id] == 0; });
    for (const Opening& opening : nodes_[node].openings) set_until(opening, always_clear);
  }
  for (Region& region : regions_) {
    for (const Opening& expiry : region.expiries) spare_.push_back(expiry.id);
    region.expiries.clear();
  }
  planned_nodes_.clear();
  intervals_.clear();
}

Openings::Cursor Openings::find_release(NodeId node, SimTime time) const {
  return std::ranges::find_if(nodes_[node].openings,
                              [&](const Opening& opening) { return opening.time == time && pieces_[opening.id] > 0; });
}

int Openings::add(NodeId node, SimTime time) {
  if (spare_.empty()) {
    spare_.push_back(static_cast<int>(rooms_.size()));
    rooms_.emplace_back();
    digests_.emplace_back();
    pieces_.emplace_back();
  }
  const int id = spare_.back();
  spare_.pop_back();
  List& own = nodes_[node].openings;
  const auto next = after(own.begin(), own.end(), time);
  const Room& room = rooms_[id] = {free_before(node, next), clear_until(node, time, no_owner)};
  digests_[id] = guard_bits | digest(room.free, time, room.until);
  own.insert(next, added_.emplace_back(Opening{time, id, node}));
  return id;
}

void Openings::list_added(List& list, SimTime time) {
  list.insert(after(list.begin(), list.end(), time), added_.begin(), added_.end());
  added_.clear();
}

void Openings::change_free(NodeId node, const Piece& piece, int sign, SimTime end) {
  const Amounts change{Milli{sign} * piece.device_count * piece.share, sign * piece.cpus, sign * piece.memory};
  nodes_[node].free += change;
  for (const Opening& opening : nodes_[node].openings) {
    if (opening.time >= end) break;
    Room& room = rooms_[opening.id];
    room.free += change;
    digests_[opening.id] = guard_bits | digest(room.free, opening.time, room.until);
  }
}

void Openings::set_until(const Opening& opening, SimTime until) {
  rooms_[opening.id].until = until;
  digests_[opening.id] = (digests_[opening.id] & ~time_bits) | digest_of_times(opening.time, until);
}

}  // namespace farm::policies
