#pragma once

#include <pybind11/pybind11.h>

#include <vector>

#include "experiments/python/session.hpp"

// A run's jobs and view as Python objects. All of this needs the interpreter's lock.
namespace farm::python {

namespace py = pybind11;

/// The class View.
struct ViewObject {
  Session::Link link;

  Session& session() const { return Session::at(link); }
};

/// Adds the classes Job and Waiting.
void bind_jobs(py::module_& module);
void bind_view(py::module_& module);

py::object job_object(const Session::Link& link, JobId job);
/// Throws unless the object is a job of that run.
JobId job_of(const ViewObject& view, py::handle job);
py::object waiting_object(const Session::Link& link);

/// For `numpy.frombuffer`. This way the module needs no NumPy.
inline py::bytearray doubles_object(const std::vector<double>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}
/// The bytes of a table with a row for each of the nodes, and the columns of farm.Nodes.
py::bytearray nodes_object(const View& view, const std::vector<NodeId>& nodes);

}  // namespace farm::python
