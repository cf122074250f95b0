#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/effects/elastic/speed_table.hpp"
#include "engine/model/cluster.hpp"
#include "engine/workload/inputs/trace.hpp"
#include "experiments/spec/document/type.hpp"
#include "experiments/spec/keys/common/inputs.hpp"
#include "experiments/traces/formats/read_faults.hpp"

// The keys that name a trace or a node list, and say how to read it.
namespace farm::experiments {

/// `trace` and the keys that stand beside it, in `workload` and in a source.
std::vector<Key> trace_keys();
/// The trace that a checked map with those keys describes, or null if it names none.
std::shared_ptr<const Trace> load_trace(const Value& map, Inputs& inputs);
/// The trace in files that a command line names, with those keys given as "KEY=VALUE".
std::shared_ptr<const Trace> load_trace_files(const std::vector<std::string>& files,
                                              const std::vector<std::string>& overrides);

/// `file` and the keys that stand beside it in `cluster`.
std::vector<Key> node_file_keys();
/// The nodes that a checked map with those keys describes, or null if it names no file.
std::shared_ptr<const std::vector<NodeGroup>> load_node_file(const Value& map, Inputs& inputs);

/// `trace` and the keys that stand beside it in `failures`.
std::vector<Key> fault_file_keys();
/// The faults that a checked map with those keys describes, or null if it names no file.
std::shared_ptr<const FaultLog> load_fault_file(const Value& map, Inputs& inputs);

/// `file` and the keys that stand beside it in each entry of `power.variation`.
std::vector<Key> measurement_file_keys();
/// A value for each device in the file that a checked map with those keys describes, or null if it names none.
std::shared_ptr<const std::vector<double>> load_measurement_file(const Value& map, Inputs& inputs);

std::vector<Key> speed_file_keys();
std::shared_ptr<const SpeedTable> load_speed_file(const Value& map, Inputs& inputs);

}  // namespace farm::experiments
