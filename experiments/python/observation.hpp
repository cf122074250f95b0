#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "experiments/python/objects.hpp"
#include "experiments/python/window.hpp"

namespace farm::python {

/// The memory of the two NumPy arrays that a Window fills, which are held meanwhile.
class Observation {
 public:
  Observation(py::handle features, py::handle mask) : rows_(features), mask_(mask) {
    if (this->mask().size() != slots() + 1) throw py::value_error("the mask does not match the features");
  }

  std::size_t slots() const { return rows().size() / Window::features; }
  std::span<float> rows() const { return rows_.as<float>(); }
  std::span<std::int8_t> mask() const { return mask_.as<std::int8_t>(); }

 private:
  class Array {
   public:
    explicit Array(py::handle array) {
      if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_WRITABLE) != 0) throw py::error_already_set();
    }
    Array(const Array&) = delete;
    Array& operator=(const Array&) = delete;
    ~Array() { PyBuffer_Release(&buffer_); }

    template <class Value>
    std::span<Value> as() const {
      return {static_cast<Value*>(buffer_.buf), buffer_.len / sizeof(Value)};
    }

   private:
    Py_buffer buffer_{};
  };

  Array rows_;
  Array mask_;
};

}  // namespace farm::python
