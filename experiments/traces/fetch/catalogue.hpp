#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace farm::experiments::traces {

/// What is taken from the archive of a repository.
struct ArchivePart {
  std::string_view from;  ///< A file, or a folder with its slash, below the archive's top folder.
  std::string_view to;    ///< Its name in the trace's folder.
};

struct PublicFile {
  std::string name;                ///< After the trace's address. Its last part is its name on disk.
  std::string_view sha256;         ///< Empty if none is known.
  bool unpack = false;             ///< It is a small archive, whose files are put beside it.
  std::vector<ArchivePart> parts;  ///< If there are any, only these are unpacked.
};

/// A trace that `farm fetch` can download.
struct PublicTrace {
  std::string_view name;
  std::string_view folder;  ///< Under $FARM_TRACES.
  std::string_view about;
  std::string_view address;
  std::vector<PublicFile> files;
  std::string_view licence;
  std::string_view citation;
  /// A file in its folder that stands in for the first of `files` where that is absent.
  std::string_view sample;
};

std::span<const PublicTrace> public_traces();

/// The trace whose folder a relative path begins with, or null.
const PublicTrace* public_trace_of(const std::filesystem::path& path);

/// The sample that may stand in for a file of a public trace, by their paths under $FARM_TRACES.
std::optional<std::filesystem::path> sample_of(const std::filesystem::path& path);
/// What to tell a user whose trace is such a sample.
std::optional<std::string> note_on_sample(const std::filesystem::path& path);

/// $FARM_TRACES, if it is set.
std::optional<std::filesystem::path> trace_store();

}  // namespace farm::experiments::traces
