#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

struct archive;

namespace farm::experiments::traces {

/// A file on disk, and the member meant if it is an archive.
struct StoredFile {
  std::filesystem::path file;
  std::string member;
};

/// Splits "data.zip/Venus/log.csv" at the part that is a file. Gives nothing if no part is.
std::optional<StoredFile> locate(const std::filesystem::path& path);

/// The bytes of a plain or compressed file, or of a member of a tar or zip archive.
class ByteStream {
 public:
  /// An archive of one file stands for that file.
  explicit ByteStream(const std::filesystem::path& path);

  /// Visits each file of an archive, by its normalised name, in one pass.
  static void for_each_member(const std::filesystem::path& archive,
                              const std::function<void(const std::string&, ByteStream&)>& visit);

  /// Fills `buffer`, unless the file ends first. Returns how many bytes it gave. Refuses a decompression bomb.
  std::size_t read(std::span<char> buffer);
  /// About how many bytes there are in all, judged by those read so far; 0 if there is no telling.
  double expected_size() const;
  bool looks_like_a_bomb() const { return expected_size() > most_bytes_; }

 private:
  ByteStream();
  void open(const std::filesystem::path& file);
  /// Moves to the next file in the archive, and gives its name.
  std::optional<std::string> next_member();
  void find_member(const StoredFile& stored);
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  double stored_size_ = 0;
  std::function<double()> gzip_expansion_;  ///< Only for a gzip file, which libarchive gets unpacked.
  double most_bytes_ = 0;
  double bytes_given_ = 0;
  std::optional<double> member_size_;
};

}  // namespace farm::experiments::traces
