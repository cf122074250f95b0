#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/model/allocation.hpp"
#include "engine/model/cluster.hpp"
#include "engine/model/shape.hpp"
#include "engine/model/space_indexes.hpp"

namespace farm {

/// What is free on one node.
struct FreeNode {
  Milli cpus = 0;
  MiB memory = 0;
  std::int32_t gpus = 0;  ///< Thousandths, over all devices.
  TypeId type = 0;
  std::int16_t devices = 0;        ///< Free or not.
  std::int16_t idle = 0;           ///< Devices that nothing holds.
  std::int16_t largest_share = 0;  ///< The most that is free on any device that holds shares.
};

/// What is free on one device. Memory that the node does not count is 0 both here and in every demand.
struct FreeDevice {
  int share = 0;
  Slices taken = 0;  ///< By MIG instances.
  MiB memory = 0;

  bool holds(const Demand& demand, const NodeType& type) const {
    return share >= demand.share && memory >= demand.memory_on(type) && demand.slots.fit_beside(taken);
  }
  /// Takes (`sign` -1) or gives (+1) this device's part of a piece.
  void change(int sign, const Piece& piece) {
    share += sign * piece.share;
    taken ^= piece.slices;
    memory += sign * piece.gpu_memory;
  }
  bool operator==(const FreeDevice&) const = default;
};

/// Keeps an index of its own over a space.
class NodeWatcher {
 public:
  virtual ~NodeWatcher() = default;
  /// Called after every take and give, those of trials too.
  virtual void nodes_changed(NodeId first, int count) = 0;
};

/// The free capacity of a cluster, apart from the jobs that hold the rest.
///
/// take and give cost O(1) for a piece on one node, and one step per 64 nodes for a range of whole nodes. If the
/// workload has jobs without GPUs, which can use the CPUs of a node whose GPUs are all held, a range costs a step a
/// node.
class Space {
 public:
  /// All free. It will hold jobs of the given shapes only, which outlive it.
  Space(const Cluster& cluster, std::span<const Shape> shapes);
  /// A space that names no nodes, and can only be taken from, given to, and asked what fits.
  static Space mere_count(const Cluster& cluster) { return Space(cluster); }

  const Cluster& cluster() const { return *cluster_; }
  Milli free_gpus() const { return free_gpus_; }

  const FreeNode& node(NodeId id) const { return held_in_bulk(id) ? nothing_free : nodes_[id]; }
  /// A mask of the devices that nothing holds.
  std::uint64_t idle_devices(NodeId id, int bank = 0) const { return held_in_bulk(id) ? 0 : bank_of(id, bank).idle; }
  FreeDevice device(NodeId id, int device) const;
  /// Calls `visit(device, free)` for each device that holds shares, lowest first.
  template <class Visit>
  void for_each_shared_device(NodeId id, Visit visit) const;

  /// Whether some layout of the shape has room now.
  bool fits(const Shape& shape) const {
    if (shape.gpus() > free_gpus_) return false;
    if (!shape.sole_piece || !idle_means_empty()) return search_for_room(shape);
    if (!names_nodes_) return true;
    const Piece& piece = *shape.sole_piece;
    const LevelIndex& index = levels_.front();
    if (index.idle_count() >= piece.nodes) return true;
    if (piece.whole) return false;
    if (only_gpus_count_) return index.occupied().next(piece.device_count) != BitSet::none;
    return search_for_room(shape);
  }
  bool fits(const Layout& layout) const;
  /// Whether the node, of a type that suits the demand, has room for it.
  bool holds(NodeId id, const Demand& demand) const;
  /// Whether that device has room for a demand for a share.
  bool holds(NodeId id, const FreeDevice& device, const Demand& demand) const {
    return device.holds(demand, cluster_->type_of(id));
  }
  /// How many such demands the node has room for at once.
  std::int64_t room(NodeId id, const Demand& demand) const;

  /// The nodes of a type by free GPU capacity. Those with none are left out unless some job needs no GPU.
  const LevelIndex& levels(TypeId type) const { return levels_[type]; }
  /// The lowest level with that much free. Equal levels of different types have equal amounts free.
  int level_for(Milli gpus) const {
    return static_cast<int>((static_cast<std::uint64_t>(gpus + step_ - 1) * per_step_) >> per_step_bits);
  }
  /// Whether a node with all its GPUs idle has all its CPUs and memory free too.
  bool idle_means_empty() const { return !jobs_without_gpus_; }
  /// Whether there is one type, and jobs need only whole GPUs, so that a node's level tells what it holds.
  bool only_gpus_count() const { return only_gpus_count_; }
  /// Calls `visit(node)` on the nodes of a type with at least `gpus` free, by rising free capacity and then by number,
  /// until it returns true. Says whether it did.
  template <class Visit>
  bool find_node(TypeId type, Milli gpus, Visit visit) const;

  /// Appends the pieces that put a demand on a spot that holds it.
  void append_pieces(const Spot& spot, const Demand& demand, Allocation& allocation) const;
  /// The piece that puts a demand for all of a node's devices on each of `count` nodes.
  Piece whole_nodes(NodeId first, int count, const Demand& demand) const;

  /// Throws RunError, and leaves the space unusable, if the piece is not free.
  void take(const Piece& piece) { change<-1>(piece); }
  /// Returns exactly a piece that was taken.
  void give(const Piece& piece) { change<+1>(piece); }
  void take(std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) take(piece);
  }
  void give(std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) give(piece);
  }

  /// Where every job takes whole nodes of the one type, which nodes it takes changes no time. This then makes the
  /// space, which must be empty, keep only `free_gpus`: every node looks idle, and every piece may begin at node 0.
  void stop_naming_nodes() { names_nodes_ = !is_pool_; }
  bool names_nodes() const { return names_nodes_; }

  /// The watcher must outlive all changes to this space and its copies.
  void watch(NodeWatcher& watcher) { watchers_.push_back(&watcher); }

 private:
  static constexpr FreeNode nothing_free{};
  /// Enough for a product with `per_step_` to divide any node's capacity exactly, in less time than a division.
  static constexpr int per_step_bits = 36;

  struct Bank {
    std::uint64_t idle = 0;
    std::uint64_t shared = 0;
  };

  explicit Space(const Cluster& cluster)
      : cluster_(&cluster), names_nodes_(false), free_gpus_(cluster.capacity()), refusals_({}) {}

  /// A range of whole nodes only leaves the top level; its records stay as if the nodes were empty.
  bool in_bulk(const Piece& piece) const { return piece.whole && !jobs_without_gpus_; }
  bool held_in_bulk(NodeId id) const {
    const FreeNode& record = nodes_[id];
    return record.idle == record.devices && !levels_[record.type].idle_nodes().contains(id);
  }
  const Bank& bank_of(NodeId id, int bank) const { return banks_[std::size_t(id) * banks_per_node_ + bank]; }
  Bank& bank_of(NodeId id, int bank) { return banks_[std::size_t(id) * banks_per_node_ + bank]; }

  bool search_for_room(const Shape& shape) const;
  bool some_layout_fits(const Shape& shape) const;
  bool has_room(const Pieces& pieces, std::int64_t needed, bool one_per_node) const;
  /// The same, of the nodes that may not be empty.
  bool used_nodes_have_room(const Pieces& pieces, std::int64_t needed, bool one_per_node) const;
  /// Gives the last piece its devices, in further pieces if they lie in several banks.
  void name_lowest_devices(Allocation& allocation, std::uint64_t usable) const;
  /// The idle devices that are of the demand's models.
  int idle_for(NodeId id, const Demand& demand) const;
  bool shared_device_holds(NodeId id, const Demand& demand) const;
  [[noreturn]] static void refuse(const Piece& piece, const char* what);
  template <int Sign>
  void change(const Piece& piece);
  template <int Sign>
  void change_named(const Piece& piece);
  template <int Sign>
  void change_whole_nodes(const Piece& piece);
  template <int Sign>
  void change_each_node(const Piece& piece);
  template <int Sign>
  void change_node(NodeId id, const Piece& piece);
  template <int Sign>
  void change_devices(NodeId id, const Piece& piece);
  template <int Sign>
  void change_share(NodeId id, const Piece& piece);

  const Cluster* cluster_;
  int step_ = one_gpu;  ///< Divides every share of the workload.
  std::uint64_t per_step_ = 0;
  bool jobs_without_gpus_ = false;
  bool is_pool_ = true;
  bool only_gpus_count_ = true;
  bool names_nodes_ = true;
  int banks_per_node_ = 1;
  Milli free_gpus_;
  std::vector<FreeNode> nodes_;
  std::vector<Bank> banks_;
  std::vector<FreeDevice> shared_devices_;  ///< By DeviceId; valid for devices that hold shares.
  std::vector<LevelIndex> levels_;
  std::vector<NodeWatcher*> watchers_;
  mutable Refusals refusals_;
};

/// Changes to a space that are undone when the trial ends.
class Trial {
 public:
  explicit Trial(Space& space) : space_(space) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() {  // NOLINT(bugprone-exception-escape): what was just given can be taken.
    if (!log_.empty()) undo();
  }

  void take(const Piece& piece) {
    space_.take(piece);
    log_.push_back({piece, true});
  }
  void give(const Piece& piece) {
    space_.give(piece);
    log_.push_back({piece, false});
  }

  std::size_t changes() const { return log_.size(); }
  /// Undoes all but the first `kept` changes.
  [[gnu::noinline]] void undo(std::size_t kept = 0) {
    for (; log_.size() > kept; log_.pop_back()) {
      log_.back().taken ? space_.give(log_.back().piece) : space_.take(log_.back().piece);
    }
  }

 private:
  struct Change {
    Piece piece;
    bool taken;
  };

  Space& space_;
  std::vector<Change> log_;
};

template <class Visit>
void Space::for_each_shared_device(NodeId id, Visit visit) const {
  for (int bank = 0; bank < banks_per_node_; ++bank) {
    for (std::uint64_t rest = bank_of(id, bank).shared; rest != 0; rest &= rest - 1) {
      const int device = bank * devices_per_bank + std::countr_zero(rest);
      visit(device, shared_devices_[cluster_->first_device(id) + device]);
    }
  }
}

template <class Visit>
bool Space::find_node(TypeId type, Milli gpus, Visit visit) const {
  const LevelIndex& index = levels_[type];
  const int lowest = level_for(gpus);
  if (lowest > index.top()) return false;
  for (int level = index.occupied().next(lowest); level != BitSet::none; level = index.occupied().next(level + 1)) {
    const BitSet& nodes = index.nodes_at(level);
    for (NodeId id = nodes.next(); id != BitSet::none; id = nodes.next(id + 1)) {
      if (visit(id)) return true;
    }
  }
  return false;
}

template <int Sign>
void Space::change(const Piece& piece) {
  if (names_nodes_) return change_named<Sign>(piece);
  free_gpus_ += Sign * piece.gpus();
  if (Sign < 0 && free_gpus_ < 0) refuse(piece, "nodes");
}

inline bool Space::holds(NodeId id, const Demand& demand) const {
  const FreeNode& free = node(id);
  if (free.cpus < demand.cpus || free.memory < demand.memory) return false;
  if (free.idle >= demand.devices) return demand.models == 0 || idle_for(id, demand) >= demand.devices;
  return free.largest_share >= demand.gpus() && shared_device_holds(id, demand);
}

inline Piece Space::whole_nodes(NodeId first, int count, const Demand& demand) const {
  Piece piece = demand.piece_on(first, cluster_->type_of(first));
  piece.nodes = count;
  return piece;
}

}  // namespace farm
