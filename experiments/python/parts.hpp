#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "experiments/python/objects.hpp"
#include "policies/api/registry.hpp"

namespace farm::python {

/// Adds the parts that farm/parts.py has declared. Runs use them from any thread, without the interpreter's lock.
void add_parts(const py::iterable& declared, policies::Registry& registry);

/// A text that lasts as long as the process, for declarations that only point to theirs.
std::string_view lasting(const py::handle& text);

std::string traceback_of(const py::error_already_set& error);

/// Calls into Python from any thread. An exception there becomes a RunError, with its traceback.
template <class Call>
auto in_python(Call call) {
  const py::gil_scoped_acquire lock;
  try {
    return call();
  } catch (py::error_already_set& error) {
    // Whoever steps a Simulation is to get the KeyboardInterrupt itself.
    if (error.matches(PyExc_KeyboardInterrupt)) throw;
    throw RunError(traceback_of(error));
  }
}

/// Seeds the interpreter's global generators. Needs its lock.
void seed_generators(std::uint64_t seed);

}  // namespace farm::python
