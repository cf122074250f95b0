#include <fmt/format.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "engine/effects/elastic/scaling.hpp"
#include "experiments/python/objects.hpp"
#include "experiments/python/observation.hpp"
#include "experiments/python/window.hpp"

namespace farm::python {
namespace {

SimTime time_from(double seconds) {
  if (!(seconds >= 0 && seconds <= to_seconds(longest_time))) {
    throw RunError(fmt::format("{} s is no time that a run can have", seconds));
  }
  return from_seconds(seconds);
}

py::list running_jobs(const ViewObject& self) {
  std::vector<std::pair<SimTime, JobId>> running;
  self.session().view().for_each_running([&](const Running& job) { running.emplace_back(job.start, job.job); });
  std::ranges::sort(running);
  py::list jobs;
  for (const auto& [start, job] : running) jobs.append(job_object(self.link, job));
  return jobs;
}

py::object all_nodes(const ViewObject& self) {
  const View& view = self.session().view();
  std::vector<NodeId> nodes(view.cluster().node_count());
  std::iota(nodes.begin(), nodes.end(), 0);
  return py::module_::import("farm.nodes").attr("Nodes")(nodes_object(view, nodes), self);
}

std::vector<std::string> models_by_type(const ViewObject& self) {
  std::vector<std::string> models;
  for (const NodeType& type : self.session().view().cluster().types()) models.push_back(type.model);
  return models;
}

void observe(const ViewObject& self, py::handle features, py::handle mask) {
  const Observation observation(features, mask);
  Window{self.session(), observation.slots()}.observe(observation.rows(), observation.mask());
}

/// From a dict of GPUs by node.
Grant grant_of(const ViewObject& self, py::handle job, py::handle nodes) {
  Grant grant{job_of(self, job)};
  for (const auto& [node, gpus] : py::dict(py::reinterpret_borrow<py::object>(nodes))) {
    const auto count = static_cast<int>(std::ceil(std::clamp<double>(gpus.cast<double>(), -1, most_gpus)));
    grant.nodes.push_back({node.cast<NodeId>(), count});
  }
  return grant;
}

bool resize(const ViewObject& self, py::handle job, py::handle size) {
  Session& session = self.session();
  Actions& actions = session.actions();
  const JobId id = job_of(self, job);
  std::optional<std::vector<NodeGpus>> nodes;
  if (py::hasattr(size, "keys")) {
    nodes = grant_of(self, job, size).nodes;
  } else {
    const auto gpus = size.cast<double>();
    if (!(gpus >= 0 && gpus <= most_gpus) || gpus != std::floor(gpus))
      throw RunError("a size is a whole number of GPUs");
    nodes = session.nodes_for(id, static_cast<int>(gpus));
  }
  if (nodes) actions.resize(id, *nodes);
  return nodes && session.view().is_running(id) != nodes->empty();
}

void reallocate(const ViewObject& self, const py::dict& nodes_by_job) {
  std::vector<Grant> grants;
  for (const auto& [job, nodes] : nodes_by_job) grants.push_back(grant_of(self, job, nodes));
  self.session().actions().reallocate(grants);
}

double speed(const ViewObject& self, py::handle job, int gpus, NodeId node, std::optional<int> nodes) {
  const View& view = self.session().view();
  if (node < 0 || node >= view.cluster().node_count()) throw RunError(fmt::format("there is no node {}", node));
  if (gpus < 1 || nodes.value_or(1) < 1) return 0;
  const Scaling& scaling = *view.find<Scaling>();
  const TypeId type = view.cluster().type_id(node);
  return nodes ? scaling.speed(job_of(self, job), type, gpus, *nodes) : scaling.speed(job_of(self, job), type, gpus);
}

void bind_actions(py::class_<ViewObject>& type) {
  using namespace py::literals;
  type.def(
      "try_start",
      [](const ViewObject& self, py::handle job, const std::optional<std::vector<NodeId>>& nodes) {
        return self.session().try_start(job_of(self, job), nodes ? &*nodes : nullptr);
      },
      "job"_a, "nodes"_a = py::none());
  type.def(
      "stop",
      [](const ViewObject& self, py::handle job, double restart, bool lose_work) {
        self.session().actions().stop(job_of(self, job), {time_from(restart), lose_work});
      },
      "job"_a, py::kw_only(), "restart"_a = 0.0, "lose_work"_a = false);
  type.def(
      "wake_at", [](const ViewObject& self, double time) { self.session().actions().wake_at(time_from(time)); },
      "time"_a);
  type.def("resize", resize, "job"_a, "size"_a).def("reallocate", reallocate, "nodes_by_job"_a);
  type.def("speed", speed, "job"_a, "gpus"_a, py::kw_only(), "like_node"_a = 0, "nodes"_a = py::none());
  type.def("_act", [](const ViewObject& self, std::size_t slots, std::size_t action) {
    return Window{self.session(), slots}.act(action);
  });
}

}  // namespace

py::bytearray nodes_object(const View& view, const std::vector<NodeId>& nodes) {
  const auto counted = [](std::int64_t total, std::int64_t free) {
    return total == unlimited ? std::numeric_limits<double>::infinity() : static_cast<double>(free);
  };
  std::vector<double> table;
  for (const NodeId node : nodes) {
    const NodeType& type = view.cluster().type_of(node);
    const FreeNode& free = view.space().node(node);
    table.insert(table.end(), {static_cast<double>(node), static_cast<double>(view.cluster().type_id(node)),
                               static_cast<double>(type.gpus), to_gpus(free.gpus), static_cast<double>(free.idle),
                               counted(type.cpus, free.cpus) / one_cpu, counted(type.memory, free.memory)});
  }
  return doubles_object(table);
}

void bind_view(py::module_& module) {
  using Self = const ViewObject&;
  py::class_<ViewObject> type(module, "View");
  type.def_property_readonly("now", [](Self self) { return to_seconds(self.session().view().now()); })
      .def_property_readonly("gpus", [](Self self) { return to_gpus(self.session().view().cluster().capacity()); })
      .def_property_readonly("free_gpus", [](Self self) { return to_gpus(self.session().view().space().free_gpus()); })
      .def_property_readonly("seed", [](Self self) { return self.session().view().stream("python").bits(); })
      .def_property_readonly("waiting", [](Self self) { return waiting_object(self.session().link()); })
      .def_property_readonly("running", running_jobs)
      .def_property_readonly("nodes", all_nodes)
      .def("can_start", [](Self self, py::handle job) { return self.session().can_start(job_of(self, job)); })
      .def("_models", models_by_type)
      .def("_has_choice",
           [](Self self, std::size_t slots) {
             return Window{self.session(), slots}.has_choice();
           })
      .def("_observe", observe);
  bind_actions(type);
}

}  // namespace farm::python
