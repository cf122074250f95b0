#include "analysis/results/dataset_writer.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace farm::analysis::hdf5 {
namespace {

constexpr std::size_t buffer_values = 16384;
/// Texts of one width are many times quicker to write and read, but one long text must not widen every row.
constexpr std::size_t widest_fixed_text = 64;

H5::DataType stored_type(const DatasetShape& shape) {
  switch (shape.storage) {
    case Storage::integer: return H5::IntType(H5::PredType::STD_I64LE);
    case Storage::float32: return H5::FloatType(H5::PredType::IEEE_F32LE);
    case Storage::float64: return H5::FloatType(H5::PredType::IEEE_F64LE);
    case Storage::text: break;
  }
  return shape.longest_text > widest_fixed_text ? text_type() : text_type(std::max<std::size_t>(shape.longest_text, 1));
}

H5::DataSet create_dataset(const H5::Group& group, const ColumnInfo& info, const H5::DataType& type,
                           const H5::DataSpace& space) {
  const H5::DataSet dataset = group.createDataSet(info.name, type, space);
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
    dataset.write(pointers.data(), type, rows.in_memory, rows.in_file, transfer_of(texts.size()));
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

DatasetWriter::DatasetWriter(const H5::Group& group, const ColumnInfo& info, const DatasetShape& shape)
    : shape_(shape),
      dataset_(create_dataset(group, info, stored_type(shape), space_of(shape))),
      buffer_rows_(buffer_values / std::max<std::size_t>(shape.width, 1) + 1) {}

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
  buffered_ = 0;
  numbers_.clear();
  texts_.clear();
}

void write_text(const H5::Group& group, const ColumnInfo& info, const std::string& text) {
  const H5::StrType type = text_type();
  create_dataset(group, info, type, H5::DataSpace())
      .write(text, type, H5::DataSpace::ALL, H5::DataSpace::ALL, transfer_of(1));
}

}  // namespace farm::analysis::hdf5
