#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "experiments/spec/document/value.hpp"

// YAML, and so JSON, to and from values. Every fault is an InputError with its line.
namespace farm::experiments {

inline constexpr std::size_t most_spec_bytes = 2 << 20;
inline constexpr std::size_t most_spec_marks = 500'000;     ///< Brackets, commas, quotes and the like.
inline constexpr std::size_t most_spec_values = 1'000'000;  ///< With aliases expanded.
inline constexpr std::size_t most_spec_depth = 32;

/// A spec's text, without a byte-order mark.
std::string read_spec_text(const std::filesystem::path& file);

/// One document, with aliases and `<<` merges expanded. `document` gives its file, and the key that it stands under;
/// if its line is 0, so is that of every value.
Value read_yaml(const std::string& text, const Origin& document);

/// On one line, as in `{training: 0.7, inference: 0.3}`.
std::string flow_text(const Value& value);
/// A map over several lines, with short parts on one.
std::string block_text(const Value& map);

}  // namespace farm::experiments
