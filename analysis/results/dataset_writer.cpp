#include "analysis/results/dataset_writer.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace farm::analysis::hdf5 {
namespace {

/// Texts of one width can be checked and are quick, and their padding compresses to nothing. But a reader gets every
/// row at the width of the longest, so a few long texts must not make a large column fill its memory.
bool needs_variable_text(const DatasetShape& shape) {
  constexpr std::size_t harmless_width = 64;
  constexpr std::size_t harmless_bytes = 32 << 20;
  return shape.longest_text > harmless_width && shape.longest_text * shape.rows > harmless_bytes;
}

H5::DataType stored_type(const DatasetShape& shape) {
  switch (shape.storage) {
    case Storage::integer: return H5::IntType(H5::PredType::STD_I64LE);
    case Storage::float32: return H5::FloatType(H5::PredType::IEEE_F32LE);
    case Storage::float64: return H5::FloatType(H5::PredType::IEEE_F64LE);
    case Storage::text: break;
  }
  return text_type(needs_variable_text(shape) ? H5T_VARIABLE : shape.longest_text);
}

/// As even as can be, since the last chunk takes the room of a whole one.
std::size_t rows_per_chunk(const DatasetShape& shape) {
  const std::size_t row_bytes = stored_type(shape).getSize() * std::max<std::size_t>(shape.width, 1);
  const std::size_t most = std::max<std::size_t>(chunk_bytes / row_bytes, 1);
  const std::size_t chunks = (shape.rows + most - 1) / most;
  return chunks == 0 ? 0 : (shape.rows + chunks - 1) / chunks;
}

/// zlib's checksum guards each chunk, even at level 0, which only copies. HDF5's own, Fletcher-32, would pass a chunk
/// that was zeroed along with its sum.
H5::DSetCreatPropList checked_chunks(std::size_t rows, std::size_t width, bool compress) {
  H5::DSetCreatPropList creation;
  if (rows == 0) return creation;
  const std::array<hsize_t, 2> extent{rows, width};
  creation.setChunk(width == 0 ? 1 : 2, extent.data());
  creation.setDeflate(compress ? 1 : 0);
  return creation;
}

H5::DataSet create_dataset(const H5::Group& group, const ColumnInfo& info, const H5::DataType& type,
                           const H5::DataSpace& space, const H5::DSetCreatPropList& creation) {
  const H5::DataSet dataset = group.createDataSet(info.name, type, space, creation);
  set_attribute(dataset, "units", info.units);
  set_attribute(dataset, "description", info.description);
  if (info.role == Role::metric) set_attribute(dataset, "better", info.better);
  if (info.role == Role::axis) set_attribute(dataset, "key", info.key);
  return dataset;
}

H5::DataSpace space_of(const DatasetShape& shape) {
  const std::array<hsize_t, 2> extent{shape.rows, shape.width};
  return {shape.width == 0 ? 1 : 2, extent.data()};
}

/// Converts here, since the library clears a megabyte for each write that it has to convert.
template <class Stored>
void write_as(const H5::DataSet& dataset, const H5::PredType& type, const std::vector<double>& numbers,
              const Rows& rows) {
  const std::vector<Stored> stored(numbers.begin(), numbers.end());
  dataset.write(stored.data(), type, rows.in_memory, rows.in_file);
}

void write_texts(const H5::DataSet& dataset, const std::vector<std::string>& texts, const Rows& rows) {
  const H5::StrType type = dataset.getStrType();
  if (type.isVariableStr()) {
    std::vector<const char*> pointers;
    pointers.reserve(texts.size());
    for (const std::string& text : texts) pointers.push_back(text.c_str());
    dataset.write(static_cast<const void*>(pointers.data()), type, rows.in_memory, rows.in_file,
                  transfer_of(texts.size()));
    return;
  }
  const std::size_t width = type.getSize();
  std::vector<char> bytes(texts.size() * width);
  for (std::size_t row = 0; row < texts.size(); ++row) texts[row].copy(&bytes[row * width], width);
  dataset.write(bytes.data(), type, rows.in_memory, rows.in_file);
}

}  // namespace

H5::Group create_group(const H5::Group& parent, const std::string& name) {
  const H5::PropList creation(H5P_GROUP_CREATE);
  H5Pset_link_creation_order(creation.getId(), H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  const hid_t id = H5Gcreate2(parent.getId(), name.c_str(), H5P_DEFAULT, creation.getId(), H5P_DEFAULT);
  if (id < 0) throw H5::GroupIException("create_group", "cannot create " + name);
  H5Gclose(id);
  return parent.openGroup(name);
}

/// The texts of a column joined end to end, with where each ends. farm reads these in place of variable-length text.
class CheckedCopy {
 public:
  CheckedCopy(const H5::Group& parent, const H5::DataSet& column, std::size_t rows)
      : group_(group_for(parent, column)),
        ends_(group_, {.name = "ends", .description = "Where each text ends in the bytes"}, {Storage::integer, rows}),
        bytes_(create_dataset(group_, {.name = "bytes", .description = "The texts, joined"}, H5::PredType::STD_U8LE,
                              H5::DataSpace(1, &written_, &unlimited), checked_chunks(chunk_bytes, 0, true))) {
    set_attribute(column, copy_attribute, group_.getObjName());
  }

  void add(const std::vector<std::string>& texts, bool are_last) {
    for (const std::string& text : texts) {
      pending_ += text;
      ends_.add(static_cast<double>(written_ + pending_.size()));
      if (pending_.size() >= chunk_bytes) write(pending_.size() / chunk_bytes * chunk_bytes);
    }
    if (are_last) write(pending_.size());
  }

 private:
  static constexpr hsize_t unlimited = H5S_UNLIMITED;

  static H5::Group group_for(const H5::Group& parent, const H5::DataSet& column) {
    std::string name = column.getObjName().substr(1);
    std::replace(name.begin(), name.end(), '/', '.');
    return create_group(parent.nameExists("/copies") ? parent.openGroup("/copies") : create_group(parent, "/copies"),
                        name);
  }

  void write(std::size_t count) {
    const hsize_t size = written_ + count;
    bytes_.extend(&size);
    const Rows rows(bytes_, written_, count);
    bytes_.write(pending_.data(), H5::PredType::NATIVE_UINT8, rows.in_memory, rows.in_file);
    pending_.erase(0, count);
    written_ = size;
  }

  hsize_t written_ = 0;
  std::string pending_;
  H5::Group group_;
  DatasetWriter ends_;
  H5::DataSet bytes_;
};

DatasetWriter::DatasetWriter(const H5::Group& group, const ColumnInfo& info, const DatasetShape& shape)
    : shape_(shape), buffer_rows_(rows_per_chunk(shape)) {
  const bool variable = needs_variable_text(shape);
  dataset_ = create_dataset(group, info, stored_type(shape), space_of(shape),
                            checked_chunks(variable ? 0 : buffer_rows_, shape.width, shape.storage == Storage::text));
  if (variable) copy_ = std::make_unique<CheckedCopy>(group, dataset_, shape.rows);
}

DatasetWriter::~DatasetWriter() = default;

void DatasetWriter::add_missing() {
  if (shape_.storage == Storage::text) return add(std::string());
  numbers_.resize(numbers_.size() + std::max<std::size_t>(shape_.width, 1), std::numeric_limits<double>::quiet_NaN());
  end_row();
}

void DatasetWriter::flush() {
  const Rows rows(dataset_, written_, buffered_);
  switch (shape_.storage) {
    case Storage::integer: write_as<std::int64_t>(dataset_, H5::PredType::NATIVE_INT64, numbers_, rows); break;
    case Storage::float32: write_as<float>(dataset_, H5::PredType::NATIVE_FLOAT, numbers_, rows); break;
    case Storage::float64: write_as<double>(dataset_, H5::PredType::NATIVE_DOUBLE, numbers_, rows); break;
    case Storage::text: write_texts(dataset_, texts_, rows); break;
  }
  written_ += buffered_;
  if (copy_) copy_->add(texts_, written_ == shape_.rows);
  buffered_ = 0;
  numbers_.clear();
  texts_.clear();
}

void write_text(const H5::Group& group, const ColumnInfo& info, const std::string& text) {
  // A single value cannot be a chunk. HDF5 checks it only if it fits into the dataset's header.
  constexpr std::size_t most_in_header = 60'000;
  const bool fits = text.size() <= most_in_header;
  const H5::DSetCreatPropList creation;
  if (fits) creation.setLayout(H5D_COMPACT);
  const H5::StrType type = text_type(text.size());
  const H5::DataSet dataset = create_dataset(group, info, type, H5::DataSpace(), creation);
  dataset.write(text.c_str(), type);
  if (!fits) set_attribute(dataset, checksum_attribute, checksum(text));
}

}  // namespace farm::analysis::hdf5
