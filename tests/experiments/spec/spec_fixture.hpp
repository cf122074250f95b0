#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "engine/model/errors.hpp"
#include "experiments/spec/load/load_plan.hpp"
#include "experiments/spec/plan.hpp"

namespace farm::experiments {

using Texts = std::vector<std::string>;

inline const std::string small_cluster = "cluster: {nodes: [{name: old, count: 4, gpus: 8}]}\n";
inline const std::string small_workload = "workload: {jobs: 100, load: 0.5, mix: {training: 1}}\n";
inline const std::string small_spec = small_cluster + small_workload;

/// Loads specs from a folder of its own, with a placement `tuned` that has options and a whole `kit` that uses it.
class SpecFixture : public ::testing::Test {
 protected:
  SpecFixture() {
    std::filesystem::create_directories(folder);
    registry.add(
        {.name = "tuned",
         .make = registry.find("first-fit")->make,
         .options = {{.name = "bias", .preset = 0.5, .most = 1}, {.name = "reach", .preset = std::int64_t{3}}}});
    registry.add({.name = "kit", .make = policies::Recipe([](const policies::Options&) {
                                   return policies::PolicyChoice{{{"sjf"}, {"tuned", {{"reach", std::int64_t{7}}}}}};
                                 })});
  }
  ~SpecFixture() override { std::filesystem::remove_all(folder); }

  std::filesystem::path write(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name, std::ios::binary) << text;
    return folder / name;
  }

  Plan load(const std::string& spec, const Texts& overrides = {}) const {
    return load_plan(write("spec.yaml", spec), overrides, registry);
  }

  /// "spec.yaml:line:column: what was found | advice".
  std::string refusal(const std::string& spec, const Texts& overrides = {}) const {
    try {
      load(spec, overrides);
    } catch (const InputError& error) {
      return std::filesystem::path(error.detail().place).filename().string() + ": " + error.what() + " | " +
             error.detail().advice;
    }
    return "accepted";
  }

  Texts settings(const std::string& spec, const Texts& overrides = {}) const {
    Texts all;
    for (const Cell& cell : load(spec, overrides).cells) all.push_back(cell.settings);
    return all;
  }

  std::filesystem::path folder = std::filesystem::temp_directory_path() / ("farm-spec-" + std::to_string(getpid()));
  policies::Registry registry;
};

}  // namespace farm::experiments
