#pragma once

#include <H5Cpp.h>

#include <string>
#include <vector>

// What reading and writing a results file share. Only sources of this folder include it. HDF5 is kept to one thread.
namespace farm::analysis::hdf5 {

/// Access to a file without HDF5's locks, which fail on some cluster file systems, and without its printed errors.
H5::FileAccPropList quiet_access();

/// UTF-8 text of `width` bytes, or of any length.
H5::StrType text_type(std::size_t width = H5T_VARIABLE);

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
