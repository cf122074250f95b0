#include <fmt/format.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

#include "engine/effects/elastic/scaling.hpp"
#include "experiments/python/objects.hpp"

// Jobs and the queue are plain CPython types: one is made for each job that Python sees, and a class of pybind11's
// would cost more than the simulation does.
namespace farm::python {
namespace {

/// A job, the waiting jobs, or an iterator over those.
struct Reference {
  PyObject head;
  Session::Link link;
  int number;  ///< Of a job; for an iterator, the turn of the last job that it gave.
};

PyTypeObject* job_type = nullptr;
PyTypeObject* waiting_type = nullptr;
PyTypeObject* iterator_type = nullptr;

Reference& reference(PyObject* object) { return *reinterpret_cast<Reference*>(object); }
Session& session_of(PyObject* object) { return Session::at(reference(object).link); }

py::object make_reference(PyTypeObject* type, const Session::Link& link, int number) {
  Reference* made = PyObject_New(Reference, type);
  if (made == nullptr) throw py::error_already_set();
  std::construct_at(&made->link, link);
  made->number = number;
  return py::reinterpret_steal<py::object>(&made->head);
}

void free_reference(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  std::destroy_at(&reference(object).link);
  PyObject_Free(object);
  Py_DECREF(type);
}

/// Lets no exception into the interpreter.
template <class Make>
PyObject* guarded(Make make) {
  try {
    return make().release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(py::module_::import("farm.program").attr("FarmError").ptr(), error.what());
  }
  return nullptr;
}

using Field = py::object (*)(const View&, JobId);

PyGetSetDef field(const char* name, Field get) {
  const auto getter = [](PyObject* job, void* closure) {
    return guarded([&] { return reinterpret_cast<Field>(closure)(session_of(job).view(), reference(job).number); });
  };
  return {name, getter, nullptr, nullptr, reinterpret_cast<void*>(get)};
}

py::object seconds(SimTime time) {
  return py::float_(time >= never ? std::numeric_limits<double>::infinity() : to_seconds(time));
}
py::object thousandths(Milli amount) { return py::float_(to_gpus(amount)); }
const Request& request_of(const View& view, JobId job) { return view.shape_of(job).request; }

py::object nodes_held(const View& view, JobId job) {
  py::dict gpus;
  if (!view.is_running(job)) return gpus;
  for (const Piece& piece : view.running(job).allocation) {
    for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
      gpus[py::int_(node)] = gpus.attr("get")(node, 0) + thousandths(piece.gpus() / piece.nodes);
    }
  }
  return gpus;
}

// _native.pyi says what each means.
#define FARM_FIELD(name, value) \
  field(name, []([[maybe_unused]] const View& view, JobId job) -> py::object { return value; })
std::array job_fields{
    FARM_FIELD("number", py::int_(job)),
    FARM_FIELD("arrival", seconds(view.job(job).arrival)),
    FARM_FIELD("estimate", seconds(view.job(job).estimate)),
    FARM_FIELD("limit", seconds(view.job(job).limit)),
    FARM_FIELD("priority", py::int_(view.job(job).priority)),
    FARM_FIELD("user", py::str(view.names().users[view.job(job).user])),
    FARM_FIELD("project", py::str(view.names().projects[view.job(job).project])),
    FARM_FIELD("qos", py::str(view.names().qos[view.job(job).qos])),
    FARM_FIELD("job_class", py::str(view.names().classes[view.job(job).job_class])),
    FARM_FIELD("type", py::str(view.job(job).type == JobType::training ? "training" : "inference")),
    FARM_FIELD("gpus", thousandths(request_of(view, job).gpus)),
    FARM_FIELD("min_gpus", py::int_(view.find<Scaling>()->least_gpus(job))),
    FARM_FIELD("max_gpus", py::int_(view.find<Scaling>()->most_gpus(job))),
    FARM_FIELD("work_left", py::float_(to_seconds(view.find<Scaling>()->work_left(job)))),
    FARM_FIELD("resize_cost", seconds(view.find<Scaling>()->restart_cost(job))),
    FARM_FIELD("held_gpus", thousandths(view.is_running(job) ? view.running(job).gpus : 0)),
    FARM_FIELD("gpu_seconds", py::float_(view.gpu_seconds(job))),
    FARM_FIELD("cpus", thousandths(request_of(view, job).cpus)),
    FARM_FIELD("memory", py::int_(request_of(view, job).memory)),
    FARM_FIELD("gpu_memory", py::int_(request_of(view, job).gpu_memory)),
    FARM_FIELD("workers", py::int_(request_of(view, job).workers)),
    FARM_FIELD("models", py::cast(request_of(view, job).models)),
    FARM_FIELD("pool", py::str(request_of(view, job).pool)),
    FARM_FIELD("is_waiting", py::bool_(view.is_waiting(job))),
    FARM_FIELD("is_running", py::bool_(view.is_running(job))),
    FARM_FIELD("wait", seconds(view.now() - view.job(job).arrival - view.time_run(job))),
    FARM_FIELD("time_run", seconds(view.time_run(job))),
    FARM_FIELD("time_left",
               seconds(view.is_running(job) ? max_time(view.running(job).expected_end - view.now(), SimTime{})
                                            : view.time_needed(job))),
    FARM_FIELD("start", view.is_running(job) ? seconds(view.running(job).start) : py::none()),
    FARM_FIELD("nodes", nodes_held(view, job)),
    PyGetSetDef{}};
#undef FARM_FIELD

PyObject* job_column(PyObject* job, PyObject* name) {
  return guarded([&] {
    return py::cast(session_of(job).view().column(reference(job).number, std::string(py::str(py::handle(name)))));
  });
}
std::array job_methods{PyMethodDef{"column", job_column, METH_O, nullptr}, PyMethodDef{}};

PyObject* compare_jobs(PyObject* one, PyObject* other, int operation) {
  if (Py_TYPE(other) != job_type) Py_RETURN_NOTIMPLEMENTED;
  const auto first = std::pair(reference(one).link.get(), reference(one).number);
  const auto second = std::pair(reference(other).link.get(), reference(other).number);
  Py_RETURN_RICHCOMPARE(first, second, operation);
}
Py_hash_t hash_job(PyObject* job) { return reference(job).number; }
PyObject* show_job(PyObject* job) { return PyUnicode_FromFormat("<job %d>", reference(job).number); }

PyObject* iterate_waiting(PyObject* waiting) {
  return guarded([&] { return make_reference(iterator_type, reference(waiting).link, -1); });
}
PyObject* next_waiting(PyObject* iterator) {
  return guarded([&] {
    const JobId job = session_of(iterator).next_waiting(reference(iterator).number);
    return job == no_job ? py::object() : job_object(reference(iterator).link, job);
  });
}
Py_ssize_t count_waiting(PyObject* waiting) {
  const Session* session = *reference(waiting).link;
  return session == nullptr ? 0 : session->view().queue().size();
}
/// Visits only the jobs up to the last that is asked for.
PyObject* index_waiting(PyObject* waiting, PyObject* index) {
  return guarded([&]() -> py::object {
    const auto places = py::handle(reinterpret_cast<PyObject*>(&PyRange_Type))(count_waiting(waiting));
    const py::object wanted = places[py::handle(index)];
    const bool is_slice = PySlice_Check(index);
    const py::list all = is_slice ? py::list(wanted) : py::list(py::make_tuple(wanted));
    const std::size_t last = all.empty() ? 0 : std::max(all[0].cast<int>(), all[all.size() - 1].cast<int>());
    std::vector<JobId> first;
    session_of(waiting).find_waiting(count_waiting(waiting) + 1, [&](const Session::Queued& queued) {
      first.push_back(queued.job);
      return first.size() > last;
    });
    py::list jobs;
    for (const py::handle place : all) jobs.append(job_object(reference(waiting).link, first.at(place.cast<int>())));
    return is_slice ? py::object(jobs) : py::object(jobs[0]);
  });
}

template <class Target>
PyType_Slot slot(int number, Target* target) {
  return {number, reinterpret_cast<void*>(target)};
}

PyTypeObject* make_type(const char* name, std::vector<PyType_Slot> slots) {
  slots.insert(slots.end(), {slot(Py_tp_dealloc, free_reference), {}});
  PyType_Spec spec{name, sizeof(Reference), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw py::error_already_set();
  return reinterpret_cast<PyTypeObject*>(type);
}

}  // namespace

void bind_jobs(py::module_& module) {
  job_type = make_type("farm.Job",
                       {slot(Py_tp_getset, job_fields.data()), slot(Py_tp_methods, job_methods.data()),
                        slot(Py_tp_richcompare, compare_jobs), slot(Py_tp_hash, hash_job), slot(Py_tp_repr, show_job)});
  waiting_type = make_type("farm.Waiting", {slot(Py_tp_iter, iterate_waiting), slot(Py_mp_length, count_waiting),
                                            slot(Py_mp_subscript, index_waiting)});
  iterator_type =
      make_type("farm.WaitingIterator", {slot(Py_tp_iter, PyObject_SelfIter), slot(Py_tp_iternext, next_waiting)});
  module.attr("Job") = py::handle(reinterpret_cast<PyObject*>(job_type));
  module.attr("Waiting") = py::handle(reinterpret_cast<PyObject*>(waiting_type));
}

py::object job_object(const Session::Link& link, JobId job) { return make_reference(job_type, link, job); }
py::object waiting_object(const Session::Link& link) { return make_reference(waiting_type, link, 0); }

JobId job_of(const ViewObject& view, py::handle job) {
  if (Py_TYPE(job.ptr()) != job_type) throw py::type_error(fmt::format("{} is no job", std::string(py::repr(job))));
  if (reference(job.ptr()).link != view.link) throw RunError("the job belongs to another run, or to another part");
  return reference(job.ptr()).number;
}

}  // namespace farm::python
