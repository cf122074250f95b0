#include "policies/api/parts.hpp"

namespace farm::policies {

Part fifo_order() {
  return {"fifo", "First come, first served",
          order_by_fixed([](const View& view, JobId job) { return view.job(job).arrival.count(); })};
}

Part sjf_order() {
  return {"sjf", "Shortest job first, by its run-time estimate",
          order_by_fixed([](const View& view, JobId job) { return view.job(job).estimate.count(); })};
}

Part priority_order() {
  return {"priority",
          "Highest priority first\n"
          "A job's priority is its own plus that of its QOS.",
          order_by_fixed([](const View& view, JobId job) { return -std::int64_t{view.job(job).priority}; })};
}

}  // namespace farm::policies
