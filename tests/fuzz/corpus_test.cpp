#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/readers.hpp"

namespace farm::fuzz {
namespace {

// The corpus holds the fuzzer's seeds, and each input that once broke a reader.
TEST(Corpus, IsReadExceptForTheFilesNamedBad) {
  for (const Reader& reader : readers()) {
    for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(FARM_CORPUS) / reader.name)) {
      SCOPED_TRACE(file.path());
      std::ostringstream input;
      input << std::ifstream(file.path(), std::ios::binary).rdbuf();
      EXPECT_EQ(reader.accepts(input.str()), !file.path().filename().string().starts_with("bad-"));
    }
  }
}

}  // namespace
}  // namespace farm::fuzz
