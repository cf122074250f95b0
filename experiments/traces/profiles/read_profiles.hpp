#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/effects/profiles/application.hpp"

// Reading profiles in the layout of Pollux's and Sia's simulators: a folder for each application, which holds
// validation-BATCH.csv, placements-MODEL.csv and perhaps scalability-MODEL.csv.
namespace farm::experiments {

/// The CSV files in the folders within a folder, sorted.
std::vector<std::filesystem::path> profile_files(const std::filesystem::path& folder);

/// The files of several folders as one set. Of files with one name, the first folder's holds.
class ProfileFolders {
 public:
  explicit ProfileFolders(const std::vector<std::filesystem::path>& folders);

  std::vector<std::string> applications() const;
  /// With its step times on those models. Files that name no model are those of `plain_model`. Every fault is an
  /// InputError, with a place if it lies in a file.
  Application read(const std::string& application, const std::vector<std::string>& models,
                   const std::string& plain_model) const;

 private:
  using Files = std::map<std::string, std::filesystem::path>;  ///< By the `model_key` of their stems.
  std::map<std::string, Files> applications_;
};

}  // namespace farm::experiments
