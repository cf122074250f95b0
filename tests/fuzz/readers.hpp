#pragma once

#include <span>
#include <string_view>

namespace farm::fuzz {

/// One of farm's readers, with what is done next to the things that it read.
struct Reader {
  std::string_view name;  ///< Also that of its folder in the corpus.
  /// False if the input is refused as bad. Any exception is a fault of farm's.
  bool (*accepts)(std::string_view input);
};

std::span<const Reader> readers();

}  // namespace farm::fuzz
