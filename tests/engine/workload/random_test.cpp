#include "engine/model/random.hpp"

#include <gtest/gtest.h>

namespace farm {
namespace {

TEST(Random, GivesTheOutputOfThePcgLibrary) {
  Random random(42);
  EXPECT_EQ(random.bits(), 0x63b4a3a813ce700aU);
  EXPECT_EQ(random.bits(), 0x382954200617ab24U);
  EXPECT_EQ(random.bits(), 0xa7fd85ae3fe950ceU);
}

}  // namespace
}  // namespace farm
