#include "analysis/results/hdf5.hpp"

#include <algorithm>
#include <array>

namespace farm::analysis::hdf5 {

H5::FileAccPropList quiet_access() {
  H5::Exception::dontPrint();
  H5::FileAccPropList access;
  H5Pset_file_locking(access.getId(), false, true);
  access.setSieveBufSize(0);  // A write then fails where it is made, not in a destructor.
  return access;
}

H5::StrType text_type(std::size_t width) {
  H5::StrType type(H5::PredType::C_S1, width);
  type.setCset(H5T_CSET_UTF8);
  if (width != H5T_VARIABLE) type.setStrpad(H5T_STR_NULLPAD);
  return type;
}

void set_attribute(const H5::H5Object& object, const char* name, const std::string& text) {
  const H5::StrType type = text_type();
  object.createAttribute(name, type, H5::DataSpace()).write(type, text);
}

void set_attribute(const H5::H5Object& object, const char* name, int number) {
  object.createAttribute(name, H5::PredType::STD_I32LE, H5::DataSpace()).write(H5::PredType::NATIVE_INT, &number);
}

namespace {

H5::Attribute single_value(const H5::H5Object& object, const char* name) {
  const H5::Attribute attribute = object.openAttribute(name);
  if (attribute.getSpace().getSimpleExtentNpoints() != 1) throw H5::AttributeIException(name, "is not one value");
  return attribute;
}

}  // namespace

std::string text_attribute(const H5::H5Object& object, const char* name) {
  std::string text;
  if (!object.attrExists(name)) return text;
  const H5::Attribute attribute = single_value(object, name);
  attribute.read(attribute.getStrType(), text);
  return text;
}

int number_attribute(const H5::H5Object& object, const char* name) {
  int number = 0;
  if (object.attrExists(name)) single_value(object, name).read(H5::PredType::NATIVE_INT, &number);
  return number;
}

std::vector<std::string> members(const H5::Group& group) {
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  for (const H5_index_t order : {H5_INDEX_CRT_ORDER, H5_INDEX_NAME}) {
    std::vector<std::string> names;
    if (H5Literate(group.getId(), order, H5_ITER_INC, nullptr, collect, &names) >= 0) return names;
  }
  throw H5::GroupIException("members", "cannot list a group");
}

H5::DSetMemXferPropList transfer_of(std::size_t values) {
  constexpr std::size_t widest_value = 32;
  constexpr std::size_t most_at_once = 32'768;
  H5::DSetMemXferPropList transfer;
  transfer.setBuffer(widest_value * std::clamp<std::size_t>(values, 1, most_at_once), nullptr, nullptr);
  return transfer;
}

Rows::Rows(const H5::DataSet& dataset, std::size_t first, std::size_t most) : in_file(dataset.getSpace()) {
  const int rank = in_file.getSimpleExtentNdims();
  if (rank < 1 || rank > 2) throw H5::DataSpaceIException("Rows", "a dataset has the wrong shape");
  std::array<hsize_t, 2> extent{0, 1};
  in_file.getSimpleExtentDims(extent.data());
  const std::array<hsize_t, 2> start{std::min<hsize_t>(first, extent[0]), 0};
  count = extent[0] = std::min<hsize_t>(most, extent[0] - start[0]);
  width = extent[1];
  in_file.selectHyperslab(H5S_SELECT_SET, extent.data(), start.data());
  in_memory.setExtentSimple(rank, extent.data());
}

}  // namespace farm::analysis::hdf5
