#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace farm::experiments {

/// The names in a list such as "head,r[1-2]n[01-04,07]", in its order. Throws InputError, without a place, if the list
/// is malformed or has more names than a cluster may have nodes.
std::vector<std::string> expand_hostlist(std::string_view list);

/// Slurm's order of nodes: by name, with runs of digits compared as numbers.
bool host_precedes(std::string_view one, std::string_view other);

}  // namespace farm::experiments
