#pragma once

#include <H5Cpp.h>

#include <string>
#include <string_view>
#include <vector>

// What reading and writing a results file share. Only sources of this folder include it. HDF5 is kept to one thread.
namespace farm::analysis::hdf5 {

/// The most that a chunk holds, unless one row is larger. Each is checked as a whole whenever a part of it is read.
inline constexpr std::size_t chunk_bytes = 128 << 10;
/// The attribute of a column of variable-length text that names the group with its checked copy.
inline constexpr const char* copy_attribute = "checked_copy";
/// The attribute of a dataset of one long text that holds its `checksum`.
inline constexpr const char* checksum_attribute = "crc32";

/// Access to a file without HDF5's locks, which fail on some cluster file systems, and without its printed errors.
H5::FileAccPropList reading_access();
/// The same, in the format of HDF5 1.10, the first in which all of a file's structure has checksums.
H5::FileAccPropList writing_access();

/// UTF-8 text of `width` bytes, or with H5T_VARIABLE of any length. HDF5 keeps the latter in a heap without checksums,
/// and may crash or hang if that is damaged.
H5::StrType text_type(std::size_t width);

std::string checksum(std::string_view text);

void set_attribute(const H5::H5Object& object, const char* name, const std::string& text);
void set_attribute(const H5::H5Object& object, const char* name, int number);
/// Empty or 0 if the attribute is missing.
std::string text_attribute(const H5::H5Object& object, const char* name);
int number_attribute(const H5::H5Object& object, const char* name);

/// In the order of their creation, where the group keeps it.
std::vector<std::string> members(const H5::Group& group);

/// For reading or writing so many values. By default the library clears two megabytes whenever it has to convert.
H5::DSetMemXferPropList transfer_of(std::size_t values);

/// Consecutive rows of a dataset of one or two dimensions.
struct Rows {
  /// Stops at the dataset's end.
  Rows(const H5::DataSet& dataset, std::size_t first, std::size_t most);

  H5::DataSpace in_file;
  H5::DataSpace in_memory{H5S_SIMPLE};
  std::size_t count = 0;
  std::size_t width = 1;
};

}  // namespace farm::analysis::hdf5
