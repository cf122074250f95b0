#include "experiments/files/new_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace farm::experiments {
namespace {

File draft_of(const std::filesystem::path& path) {
  std::error_code ignored;  // Opening the draft names the fault.
  std::filesystem::create_directories(folder_of(path), ignored);
  return {fmt::format("{}.{}.part", path.string(), getpid()), O_WRONLY | O_CREAT | O_TRUNC};
}

}  // namespace

NewFile::NewFile(std::filesystem::path path) : path_(std::move(path)), draft_(draft_of(path_)) {}

NewFile::~NewFile() {
  std::error_code ignored;
  std::filesystem::remove(draft_.path(), ignored);
}

void NewFile::append(std::string_view bytes) {
  draft_.write(size_, bytes);
  size_ += bytes.size();
}

void NewFile::commit() {
  draft_.sync();
  std::filesystem::rename(draft_.path(), path_);
}

}  // namespace farm::experiments
