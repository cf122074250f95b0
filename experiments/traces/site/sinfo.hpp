#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/model/cluster.hpp"
#include "experiments/traces/table/columns.hpp"

namespace farm::experiments::traces {

/// sinfo's output, whose nodes are named in that column: NODELIST for %N, HOSTNAMES for %n.
TableLayout sinfo_layout(std::string_view name_column);

/// sinfo gives a node once for each of its partitions, and its GPUs as generic resources.
class SinfoNodes {
 public:
  /// Call it before the first row is read.
  SinfoNodes(Columns& columns, const TableLayout& layout, const ReadOptions& options);

  /// Adds the current row, of which `node` holds the plain fields.
  void add(NodeGroup node, std::vector<NodeGroup>& nodes);

 private:
  void refuse_cut_gres() const;
  /// A node has one model, so one with several becomes a node for each. So do its GPUs under MIG.
  std::map<std::string, NodeType> types_of(NodeType type) const;

  ColumnReader names_, gres_;
  std::vector<ColumnReader> whole_numbers_;
  std::size_t gres_width_ = 0;  ///< At which sinfo cuts the column; 0 if it has none.
  std::map<std::pair<std::string, std::string>, std::size_t> places_;
};

}  // namespace farm::experiments::traces
