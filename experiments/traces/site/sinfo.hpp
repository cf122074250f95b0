#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/model/cluster.hpp"
#include "experiments/traces/slurm/records.hpp"
#include "experiments/traces/table/columns.hpp"

namespace farm::experiments::traces {

/// The nodes of scontrol or slurm.conf as sinfo would list them, one on each line below the header.
std::string as_sinfo_table(const std::vector<SlurmRecord>& nodes);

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
  /// A node that has only some of its GPUs under MIG becomes two.
  std::vector<NodeType> types_of(NodeType type) const;

  ColumnReader names_, gres_;
  std::vector<ColumnReader> whole_numbers_;
  std::size_t gres_width_ = 0;  ///< At which sinfo cuts the column; 0 if it has none.
  std::map<std::pair<std::string, int>, std::size_t> places_;
};

}  // namespace farm::experiments::traces
