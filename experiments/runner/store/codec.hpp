#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "analysis/results/run_record.hpp"

// The bytes of the journal's entries: numbers as they lie in memory, and each text or list after its length.
namespace farm::experiments::codec {

static_assert(std::endian::native == std::endian::little);

template <class Value>
concept Plain = std::is_arithmetic_v<Value> || std::is_enum_v<Value>;
template <class Value, class Type>
concept MaybeConst = std::same_as<std::remove_const_t<Value>, Type>;

// Each lists a type's fields once, for both directions.
void fields(auto& coder, MaybeConst<analysis::ColumnInfo> auto& info) {
  coder(info.name, info.role, info.units, info.description, info.better);
}
void fields(auto& coder, MaybeConst<analysis::HistogramLayout> auto& histogram) {
  coder(histogram.info, histogram.edge_units, histogram.edges);
}
void fields(auto& coder, MaybeConst<analysis::RunLayout> auto& layout) {
  coder(layout.metrics, layout.histograms, layout.series, layout.job_columns);
}
void fields(auto& coder, MaybeConst<analysis::JobValues> auto& values) { coder(values.numbers, values.texts); }
void fields(auto& coder, MaybeConst<analysis::RunRecord> auto& record) {
  coder(record.status, record.error, record.fingerprint, record.metrics, record.histograms, record.series, record.jobs);
}

class Encoder {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  template <class Value>
  void put(const Value& value) {
    if constexpr (Plain<Value>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.data(); }) {
      put(static_cast<std::uint32_t>(value.size()));
      if constexpr (Plain<typename Value::value_type>) {
        bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(typename Value::value_type));
      } else {
        for (const auto& item : value) put(item);
      }
    } else {
      fields(*this, value);
    }
  }
};

class Malformed : public std::runtime_error {
 public:
  Malformed() : std::runtime_error("a journal entry is malformed") {}
};

/// Throws Malformed rather than read past its bytes.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  void take(void* target, std::size_t size) {
    if (size > bytes_.size()) throw Malformed();
    if (size > 0) std::memcpy(target, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (Plain<Value>) {
      take(&value, sizeof value);
    } else if constexpr (requires { value.data(); }) {
      std::uint32_t size = 0;
      get(size);
      if constexpr (Plain<typename Value::value_type>) {
        if (size > bytes_.size() / sizeof(typename Value::value_type)) throw Malformed();
        value.resize(size);
        take(value.data(), size * sizeof(typename Value::value_type));
      } else {
        // One by one, so that a wrong size runs out of bytes before it runs out of memory.
        for (value.clear(); size > 0; --size) get(value.emplace_back());
      }
    } else {
      fields(*this, value);
    }
  }

  std::string_view bytes_;
};

}  // namespace farm::experiments::codec
