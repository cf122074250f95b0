#include <fmt/format.h>
#include <pybind11/stl.h>

#include <utility>

#include "engine/run/meters.hpp"
#include "experiments/cli/program.hpp"
#include "experiments/host/host.hpp"
#include "experiments/python/observation.hpp"
#include "experiments/python/parts.hpp"
#include "experiments/python/stepped_run.hpp"
#include "experiments/python/window.hpp"
#include "experiments/runner/execute/recorder.hpp"

// farm._native, which the package wraps. _native.pyi describes it.
namespace farm::python {
namespace {

py::object farm_error() { return py::module_::import("farm.program").attr("FarmError"); }

void raise_farm_error(std::exception_ptr fault) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (fault) std::rethrow_exception(fault);
  } catch (const InputError& error) {
    PyErr_SetString(farm_error().ptr(), experiments::error_text(error).c_str());
  } catch (const RunError& error) {
    PyErr_SetString(farm_error().ptr(), error.what());
  }
}

py::dict table_object(const std::vector<JobColumn>& columns) {
  py::dict table;
  for (const JobColumn& column : columns) {
    table[py::cast(column.quantity->name)] =
        column.texts.empty() ? py::object(doubles_object(column.numbers)) : py::cast(column.texts);
  }
  return table;
}

void add_metrics(const py::iterable& declared) {
  experiments::Host& host = experiments::host();
  for (const py::handle metric : declared) {
    const std::string_view name = lasting(metric.attr("name"));
    if (metric_of_column(name) != nullptr) throw InputError(fmt::format("there is already a metric \"{}\"", name));
    const std::string_view word = lasting(metric.attr("better"));
    const Better better = word == "lower" ? Better::lower : word == "higher" ? Better::higher : Better::neither;
    host.metrics.push_back({{name, lasting(metric.attr("units")), better, lasting(metric.attr("summary"))},
                            metric.attr("build").cast<std::string>()});
  }
  host.measure = [](const std::vector<JobColumn>& jobs) {
    return in_python([&] {
      seed_generators(0);  // A metric depends on the jobs alone.
      return py::module_::import("farm.parts").attr("measure")(table_object(jobs)).cast<std::vector<double>>();
    });
  };
}

void load_python(const std::vector<std::string>& files, policies::Registry& registry) {
  const py::gil_scoped_acquire lock;
  try {
    const py::tuple declared = py::module_::import("farm.host").attr("load")(files);
    add_parts(declared[0], registry);
    add_metrics(declared[1]);
    if (py::len(declared[0]) + py::len(declared[1]) == 0) return;
  } catch (const py::error_already_set& error) {
    throw InputError(error.matches(farm_error()) ? std::string(py::str(error.value())) : traceback_of(error));
  }
  experiments::host().fork = [] {
    return in_python([] { return py::module_::import("farm.host").attr("fork")().cast<int>(); });
  };
}

std::pair<int, py::bytes> run_program(const std::string& program, const std::vector<std::string>& words) {
  experiments::host() = {.program = program};
  const experiments::Exit exit = [&] {
    const py::gil_scoped_release unlocked;
    return experiments::run_program(words, load_python);
  }();
  return {exit.status, exit.error};
}

/// The class Run, on which farm.Simulation builds.
struct RunObject : ViewObject {
  RunObject(const std::shared_ptr<LoadedScenario>& scenario, std::int64_t replication, const std::string& placement,
            bool resizes, bool record_jobs)
      : run(scenario, replication, placement, resizes, record_jobs) {
    link = run.session().link();
  }

  SteppedRun run;
};

py::tuple finish(RunObject& self) {
  RunOutput output = self.run.finish();
  const py::dict jobs = table_object(std::exchange(output.jobs, {}));
  const analysis::RunRecord record = experiments::Recorder().record(std::move(output));
  py::dict row;
  row["fingerprint"] = fmt::format("{:016x}", record.fingerprint);
  for (std::size_t index = 0; index < record.metrics.size(); ++index) {
    row[py::str(record.layout->metrics[index].name)] = record.metrics[index];
  }
  return py::make_tuple(row, jobs);
}

/// Takes the agent's action, if any, and goes on to its next choice. Says whether there is one, and gives the totals.
py::tuple step(RunObject& self, std::optional<std::size_t> action, py::handle features, py::handle mask) {
  const Observation observation(features, mask);
  const Window window{self.run.session(), observation.slots()};
  bool goes_on = (action && window.act(*action)) || self.run.advance();
  while (goes_on && !window.has_choice()) goes_on = self.run.advance();
  window.observe(observation.rows(), observation.mask());
  const SteppedRun::Totals& totals = self.run.totals();
  return py::make_tuple(goes_on, totals.waited, totals.waited + totals.ran, totals.slowdown);
}

std::shared_ptr<LoadedScenario> load_scenario(const py::iterable& parts, const std::string& spec,
                                              const std::vector<std::string>& overrides, const std::string& folder) {
  policies::Registry registry;
  add_parts(parts, registry);
  return std::make_shared<LoadedScenario>(std::move(registry), spec, overrides, folder);
}

/// The columns of `/runs` that a scenario decides.
py::dict scenario_columns(const LoadedScenario& self) {
  const experiments::Cell& cell = self.plan.cells.front();
  py::dict row;
  for (std::size_t place = 0; place < self.plan.axes.size(); ++place) {
    const experiments::Axis& axis = self.plan.axes[place];
    if (axis.key.starts_with("policy.")) continue;
    std::visit([&](const auto& values) { row[py::str(axis.column)] = values[cell.coordinates[place]]; }, axis.values);
  }
  row["mode"] = mode_names[static_cast<int>(cell.mode)];
  return row;
}

void bind_module(py::module_& module) {
  py::register_local_exception_translator(raise_farm_error);
  bind_jobs(module);
  bind_view(module);
  module.def("run_program", run_program);
  py::class_<LoadedScenario, std::shared_ptr<LoadedScenario>>(module, "Scenario")
      .def(py::init(&load_scenario))
      .def_property_readonly("windows",
                             [](const LoadedScenario& self) { return self.scenario.workload().window_count(); })
      .def_property_readonly("replications",
                             [](const LoadedScenario& self) { return self.plan.cells.front().replications; })
      .def_property_readonly("notes", [](const LoadedScenario& self) { return self.plan.notes; })
      .def("_columns", scenario_columns);
  py::class_<RunObject, ViewObject>(module, "Run")
      .def(py::init<const std::shared_ptr<LoadedScenario>&, std::int64_t, const std::string&, bool, bool>())
      .def("advance", [](RunObject& self) { return self.run.advance(); })
      .def("_step", step)
      .def("_finish", finish);
}

}  // namespace
}  // namespace farm::python

PYBIND11_MODULE(_native, module) { farm::python::bind_module(module); }
