#pragma once

#include <string>
#include <string_view>

namespace farm {

/// What names of one device model have in common: Slurm writes `h100` where data sheets write `H100`.
inline std::string model_key(std::string_view name) {
  std::string key(name);
  for (char& letter : key) {
    if (letter >= 'a' && letter <= 'z') letter += 'A' - 'a';
  }
  return key;
}

}  // namespace farm
