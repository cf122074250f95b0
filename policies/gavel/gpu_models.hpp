#pragma once

#include <vector>

#include "engine/kernel/view.hpp"

namespace farm::policies::gavel {

/// The cluster as Gavel sees it: a number of GPUs of each model. Clusters that no job may span count apart.
class GpuModels final : private Listener {
 public:
  explicit GpuModels(const View& view);

  int count() const { return static_cast<int>(capacities_.size()); }
  const std::vector<int>& capacities() const { return capacities_; }
  /// Less those that are down.
  const std::vector<int>& usable() const { return usable_; }
  /// By model, at the size that the job asks for; 0 where it cannot run or could never fit.
  std::vector<double> speeds_of(JobId job) const;

  /// Takes idle GPUs of that model for the job, on trial: on the fullest node that holds what is left of it, or else
  /// on the emptiest. Empty, with nothing taken, if there is no room. A job without GPUs takes any model.
  std::vector<NodeGpus> place(JobId job, int model, Trial& trial) const;

 private:
  void on_withdraw(const Piece& piece) override { change(piece, -1); }
  void on_restore(const Piece& piece) override { change(piece, +1); }
  void change(const Piece& piece, int sign);
  /// Takes that many GPUs of one node, if any has room.
  bool take_part(const Shape& shape, int model, int gpus, Trial& trial, std::vector<NodeGpus>& nodes) const;

  View view_;
  std::vector<int> model_of_type_;  ///< -1 for nodes without GPUs.
  std::vector<int> capacities_;
  std::vector<int> usable_;
  std::vector<int> largest_node_;
};

}  // namespace farm::policies::gavel
