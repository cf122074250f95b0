#include "experiments/files/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace farm::experiments {

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail((flags & O_ACCMODE) == O_RDONLY ? "read" : "write");
}

File File::scratch(const std::filesystem::path& path) {
  unlink(path.c_str());
  File file(path, O_RDWR | O_CREAT | O_EXCL);
  unlink(path.c_str());
  return file;
}

File::File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::fail(std::string_view action) const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), fmt::format("cannot {} {}", action, path_.string()));
}

std::uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail("read");
  return status.st_size;
}

std::string File::read(std::uint64_t offset, std::size_t bytes) const {
  std::string content(bytes, '\0');
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t got = pread(descriptor_, &content[done], bytes - done, static_cast<off_t>(offset + done));
    if (got < 0) fail("read");
    if (got == 0) break;
    done += got;
  }
  content.resize(done);
  return content;
}

void File::write(std::uint64_t offset, std::string_view bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t put = pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (put < 0) fail("write");
    done += put;
  }
}

void File::truncate(std::uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("write");
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0) fail("write");
}

File::Lock File::try_lock() const {
  struct flock whole {};
  whole.l_type = F_WRLCK;
  if (fcntl(descriptor_, F_OFD_SETLK, &whole) == 0) return Lock::taken;
  return errno == EAGAIN || errno == EACCES ? Lock::busy : Lock::unsupported;
}

bool File::locked_by_another() const {
  struct flock whole {};
  whole.l_type = F_RDLCK;
  return fcntl(descriptor_, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

bool File::still_named() const {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

void write_file(const std::filesystem::path& file, std::string_view content) {
  std::error_code ignored;  // Opening the file names the fault.
  std::filesystem::create_directories(folder_of(file), ignored);
  const File output(file, O_WRONLY | O_CREAT | O_TRUNC);
  output.write(0, content);
  output.sync();
}

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

void sync_name(const std::filesystem::path& file) {
  const int folder = open(folder_of(file).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace farm::experiments
