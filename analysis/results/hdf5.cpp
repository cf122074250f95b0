#include "analysis/results/hdf5.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>

namespace farm::analysis::hdf5 {
namespace {

H5::FileAccPropList quiet_access(std::size_t cache_bytes) {
  constexpr std::size_t cache_slots = 7;
  H5::Exception::dontPrint();
  H5::FileAccPropList access;
  H5Pset_file_locking(access.getId(), false, true);
  access.setSieveBufSize(0);
  access.setCache(0, cache_slots, cache_bytes, 0);
  return access;
}

}  // namespace

H5::FileAccPropList reading_access() { return quiet_access(chunk_bytes); }

H5::FileAccPropList writing_access() {
  const H5::FileAccPropList access = quiet_access(0);  // A write then fails where it is made, not in a destructor.
  access.setLibverBounds(H5F_LIBVER_V110, H5F_LIBVER_V110);
  return access;
}

H5::StrType text_type(std::size_t width) {
  H5::StrType type(H5::PredType::C_S1, std::max<std::size_t>(width, 1));
  type.setCset(H5T_CSET_UTF8);
  if (width != H5T_VARIABLE) type.setStrpad(H5T_STR_NULLPAD);
  return type;
}

std::string checksum(std::string_view text) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

void set_attribute(const H5::H5Object& object, const char* name, const std::string& text) {
  const H5::StrType type = text_type(text.size());
  object.createAttribute(name, type, H5::DataSpace()).write(type, text.c_str());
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

// One name at a time, since H5Literate frees memory that it never set when it meets damage.
std::vector<std::string> members(const H5::Group& group) {
  const auto checked = [](auto result) {
    if (result < 0) throw H5::GroupIException("members", "cannot list a group");
    return result;
  };
  const hid_t creation = checked(H5Gget_create_plist(group.getId()));
  unsigned kept_order = 0;
  H5Pget_link_creation_order(creation, &kept_order);
  H5Pclose(creation);
  const H5_index_t order = kept_order == 0 ? H5_INDEX_NAME : H5_INDEX_CRT_ORDER;
  std::vector<std::string> names(group.getNumObjs());
  for (std::size_t place = 0; place < names.size(); ++place) {
    const auto name_into = [&](char* text, std::size_t size) {
      return checked(H5Lget_name_by_idx(group.getId(), ".", order, H5_ITER_INC, place, text, size, H5P_DEFAULT));
    };
    names[place].resize(name_into(nullptr, 0));
    name_into(names[place].data(), names[place].size() + 1);
  }
  return names;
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
