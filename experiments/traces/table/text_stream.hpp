#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>

#include "experiments/traces/table/byte_stream.hpp"

struct UConverter;

namespace farm::experiments::traces {

/// A file's text in UTF-8, which is also its encoding unless a byte-order mark names another.
class TextStream {
 public:
  explicit TextStream(const std::filesystem::path& path);

  /// Adds the next block to `text`. False if it was the last. Throws InputError if the file is not text.
  bool append_to(std::string& text);
  /// About how many bytes of text there are in all; 0 if there is no telling.
  double expected_size() const { return bytes_.expected_size() * given_ / std::max(1.0, taken_); }
  double size_given() const { return given_; }
  bool looks_like_a_bomb() const { return bytes_.looks_like_a_bomb(); }

 private:
  std::string name_;
  ByteStream bytes_;
  std::string block_;
  std::unique_ptr<UConverter, void (*)(UConverter*)> converter_;  ///< Null for UTF-8.
  double taken_ = 0;
  double given_ = 0;
};

}  // namespace farm::experiments::traces
