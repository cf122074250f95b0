#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "experiments/traces/fetch/catalogue.hpp"

namespace farm::experiments::traces {

/// Downloads the files that `folder` lacks, from the publisher or else by their plain names from `mirror`, and tells
/// `report` of each. A file appears only once it is whole and its checksum, if one is known, agrees.
/// Throws std::runtime_error on any failure.
void fetch(const PublicTrace& trace, const std::filesystem::path& folder, const std::string& mirror,
           const std::function<void(const std::string&)>& report);

}  // namespace farm::experiments::traces
