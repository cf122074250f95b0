#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace farm::experiments {

/// An open file. Every fault throws std::system_error with the file's name.
class File {
 public:
  /// `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  /// A file that goes with the process. It has the name `path` only for a moment, and takes it from any file that a
  /// kill in that moment left behind.
  static File scratch(const std::filesystem::path& path);

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const;
  /// Shorter at the file's end.
  std::string read(std::uint64_t offset, std::size_t bytes) const;
  void write(std::uint64_t offset, std::string_view bytes) const;
  void truncate(std::uint64_t size) const;
  void sync() const;

  enum class Lock : std::uint8_t { taken, busy, unsupported };
  /// Takes a lock that lasts while the file is open, and so dies with the process.
  Lock try_lock() const;
  bool locked_by_another() const;
  /// False once its name has been removed, or given to another file.
  bool still_named() const;

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  int descriptor_;
};

/// Replaces a small file, making its folders if need be.
void write_file(const std::filesystem::path& file, std::string_view content);

/// The folder that holds a file; "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& file);

/// Makes the creation, renaming or removal of `file` outlast a power cut, where the file system can.
void sync_name(const std::filesystem::path& file);

}  // namespace farm::experiments
