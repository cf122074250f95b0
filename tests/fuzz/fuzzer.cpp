// libFuzzer's entry, for the reader that $FARM_FUZZ names. scripts/fuzz runs it.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <string>

#include "tests/fuzz/readers.hpp"

namespace {

const farm::fuzz::Reader& chosen_reader() {
  const char* name = std::getenv("FARM_FUZZ");
  const auto all = farm::fuzz::readers();
  const auto found = std::ranges::find(all, name != nullptr ? name : "", &farm::fuzz::Reader::name);
  if (found == all.end()) throw std::invalid_argument("$FARM_FUZZ names no reader");
  return *found;
}

/// The text with one of its numbers replaced by one at the edge of a type or limit.
std::string with_extreme_number(std::string text, std::mt19937& random) {
  constexpr auto extremes = std::to_array({"0",
                                           "-1",
                                           "0.5",
                                           "1e-4",
                                           "1e-9",
                                           "1e-300",
                                           "4096",
                                           "1e6",
                                           "999999999",
                                           "2147483647",
                                           "4294967296",
                                           "3.1e10",
                                           "1e15",
                                           "9223372036854775807",
                                           "1e308",
                                           "nan",
                                           "1900",
                                           "2900",
                                           "300000-23:59:59",
                                           "365000d"});
  const std::size_t digit = text.find_first_of("0123456789", random() % (text.size() + 1));
  if (digit == std::string::npos) return text;
  const std::size_t first = text.find_last_not_of("0123456789.", digit) + 1;
  return text.replace(first, text.find_first_not_of("0123456789.", digit) - first,
                      extremes[random() % extremes.size()]);
}

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t room);

// Changes of single bytes seldom leave an input valid, and so seldom reach the arithmetic behind the parser.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t room, unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 2 == 0) return LLVMFuzzerMutate(bytes, size, room);
  const std::string text = with_extreme_number({bytes, bytes + size}, random);
  std::copy_n(text.begin(), std::min(text.size(), room), bytes);
  return std::min(text.size(), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const farm::fuzz::Reader& reader = chosen_reader();
  reader.accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
