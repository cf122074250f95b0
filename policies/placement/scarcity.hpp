#pragma once

#include <vector>

#include "engine/kernel/view.hpp"

namespace farm::policies {

/// The share of the workload's GPU demand that has this shape: by GPU time, or in a fill by GPUs. They need not sum
/// to 1.
double demand_weight(const View& view, const Shape& shape);

/// How short the cluster now is of what only some nodes offer: a model, a size of GPU memory, a pool, many idle GPUs.
///
/// Suppose that the workload's mix were to fill all that is free. The *pressure* of some choosy requests is what they
/// would then take, over what is free on the nodes that suit them. Above 1, some of them will find no room.
class Scarcity final : private Listener {
 public:
  /// Must be made with its policy, before any job starts.
  explicit Scarcity(const View& view);

  /// The sum of the pressures of the requests that accept this type, but not all that others accept.
  double of_type(TypeId type) const { return types_[type].pressure; }
  /// The sum, over the requests for several GPUs of one such node, of that number times the square of their pressure on
  /// the idle nodes.
  double of_idle_node(TypeId type) const { return types_[type].idle_pressure; }
  /// The sum of 1 / n² over the choosy ones among those requests, however rare, where n empty nodes suit them. It is 0
  /// in a fill.
  double of_last_nodes(TypeId type) const { return types_[type].rarity; }

 private:
  /// Requests that the same types suit.
  struct Need {
    std::vector<TypeId> types;
    int devices;  ///< On one node; 1 for a need of a type alone.
    double weight;
    bool is_choosy;  ///< It needs several GPUs, and some nodes that have so many do not suit it.
  };
  struct OfType {
    int gpus;
    Milli free;
    int empty_nodes;
    bool is_wanted = false;  ///< Nodes that no job can use count for nothing.
    double pressure = 0;
    double idle_pressure = 0;
    double rarity = 0;
  };

  void on_start(const Running& running) override { change(running.allocation, -1); }
  void on_stop(const Running& running, StopReason /*reason*/) override { change(running.allocation, 1); }
  void on_withdraw(const Piece& piece) override { change({&piece, 1}, -1); }
  void on_restore(const Piece& piece) override { change({&piece, 1}, 1); }
  void change(std::span<const Piece> pieces, int sign);
  void count_empty_nodes(const Piece& piece, int sign);

  const Space& space_;
  std::vector<Need> needs_;
  std::vector<OfType> types_;
  std::vector<int> pieces_on_;  ///< By node; empty in a fill, and if no need is choosy.
};

}  // namespace farm::policies
