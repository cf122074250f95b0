#pragma once

#include "engine/model/cluster.hpp"

namespace farm {

inline Milli capacity_of(const Cluster& cluster, Accelerator sort) {
  Milli capacity = 0;
  for (TypeId id = 0; id < std::ssize(cluster.types()); ++id) {
    const NodeType& type = cluster.types()[id];
    if (type.accelerator == sort) capacity += cluster.count_of(id) * type.capacity();
  }
  return capacity;
}

/// The devices that utilisation and fragmentation speak of: a cluster's GPUs, or its NPUs if it has nothing else.
class MainDevices {
 public:
  explicit MainDevices(const Cluster& cluster) : cluster_(cluster), capacity_(capacity_of(cluster, Accelerator::gpu)) {
    if (capacity_ == 0) capacity_ = cluster.capacity();
    are_all_ = capacity_ == cluster.capacity();
  }

  Milli capacity() const { return capacity_; }
  bool are_all() const { return are_all_; }
  bool include(Accelerator sort) const { return are_all_ || sort == Accelerator::gpu; }
  bool include(NodeId node) const { return are_all_ || include(cluster_.type_of(node).accelerator); }
  /// All the devices of the sort that a request asks for, be they these or the NPUs beside them.
  Milli capacity_for(const Request& request) const {
    return include(request.accelerator) ? capacity_ : cluster_.capacity() - capacity_;
  }
  /// What a request takes of them.
  Milli asked_by(const Request& request) const { return include(request.accelerator) ? request.gpus : 0; }

 private:
  const Cluster& cluster_;
  Milli capacity_;
  bool are_all_;
};

}  // namespace farm
