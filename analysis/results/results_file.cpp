#include "analysis/results/results_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "analysis/results/hdf5.hpp"

namespace farm::analysis {
namespace {

std::vector<double> read_numbers(const H5::DataSet& dataset, const hdf5::Rows& rows) {
  std::vector<double> numbers(rows.count * rows.width);
  if (numbers.empty()) return numbers;
  dataset.read(numbers.data(), H5::PredType::NATIVE_DOUBLE, rows.in_memory, rows.in_file,
               hdf5::transfer_of(numbers.size()));
  return numbers;
}

std::vector<std::string> read_texts(const H5::DataSet& dataset, const hdf5::Rows& rows) {
  std::vector<std::string> texts(rows.count * rows.width);
  if (texts.empty()) return texts;
  const H5::StrType type = dataset.getStrType();
  if (type.isVariableStr()) {
    std::vector<char*> pointers(texts.size());
    dataset.read(static_cast<void*>(pointers.data()), type, rows.in_memory, rows.in_file,
                 hdf5::transfer_of(texts.size()));
    for (std::size_t row = 0; row < texts.size(); ++row) {
      if (pointers[row] != nullptr) texts[row] = pointers[row];
    }
    H5::DataSet::vlenReclaim(static_cast<void*>(pointers.data()), type, rows.in_memory);
    return texts;
  }
  const std::size_t width = type.getSize();
  std::vector<char> bytes(texts.size() * width);
  dataset.read(bytes.data(), type, rows.in_memory, rows.in_file);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    texts[row].assign(&bytes[row * width], strnlen(&bytes[row * width], width));
  }
  return texts;
}

ColumnInfo read_info(const H5::DataSet& dataset, const std::string& name) {
  ColumnInfo info{.name = name,
                  .units = hdf5::text_attribute(dataset, "units"),
                  .description = hdf5::text_attribute(dataset, "description"),
                  .better = hdf5::text_attribute(dataset, "better"),
                  .key = hdf5::text_attribute(dataset, "key")};
  if (!info.better.empty()) info.role = Role::metric;
  if (!info.key.empty()) info.role = Role::axis;
  return info;
}

}  // namespace

/// Keeps open what it has read from, as a file is often read a few rows at a time.
class ResultsFile::Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : path_(path) {
    if (access(path.c_str(), R_OK) != 0) {
      throw BadInput(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
    }
    const int version = guarded([&] {
      if (!std::filesystem::is_regular_file(path)) return 0;
      file_.openFile(path.string(), H5F_ACC_RDONLY, hdf5::reading_access());
      return file_.nameExists("runs") ? hdf5::number_attribute(file_, "format_version") : 0;
    });
    if (version < 1) throw BadInput(fmt::format("{} is not a results file of farm", path.string()));
    if (version > format_version) {
      throw BadInput(fmt::format("{} has format {}, and this farm reads up to format {}; use a newer farm",
                                 path.string(), version, format_version));
    }
  }

  template <class Read>
  auto guarded(const Read& read) const -> decltype(read()) {
    try {
      return read();
    } catch (const H5::Exception& fault) {
      damaged(fault.getDetailMsg());
    }
  }

  [[noreturn]] void damaged(const std::string& detail) const {
    throw BadInput(fmt::format("{} is damaged, cut short or not a results file of farm ({})", path_.string(), detail));
  }

  const std::filesystem::path& path() const { return path_; }
  const H5::H5File& file() const { return file_; }

  const std::vector<std::string>& names(const std::string& group) {
    if (const auto known = names_.find(group); known != names_.end()) return known->second;
    return names_[group] = file_.nameExists(group) ? hdf5::members(file_.openGroup(group)) : std::vector<std::string>{};
  }

  struct Dataset {
    H5::DataSet data;
    ColumnInfo info;
    std::string copy;  ///< The group that holds a checked copy of its texts, if any.
  };

  const Dataset& dataset(const std::string& place, const std::string& name) {
    if (const auto known = datasets_.find(place); known != datasets_.end()) return known->second;
    const H5::DataSet data = file_.openDataSet(place);
    const Dataset opened{data, read_info(data, name), hdf5::text_attribute(data, hdf5::copy_attribute)};
    return datasets_.emplace(place, opened).first->second;
  }

  std::vector<std::string> copied_texts(const std::string& copy, RowRange range) {
    if (range.count == 0) return {};
    const H5::DataSet& all_ends = dataset(copy + "/ends", "ends").data;
    const std::size_t before = range.first == 0 ? 0 : 1;
    std::vector<double> ends = read_numbers(all_ends, {all_ends, range.first - before, range.count + before});
    if (before == 0) ends.insert(ends.begin(), 0);
    if (ends.size() != range.count + 1 || !std::ranges::is_sorted(ends)) damaged(copy + " does not match its column");
    const auto offset = [&](std::size_t row) { return static_cast<std::size_t>(ends[row] - ends[0]); };
    const H5::DataSet& all_bytes = dataset(copy + "/bytes", "bytes").data;
    const hdf5::Rows rows(all_bytes, static_cast<std::size_t>(ends[0]), offset(range.count));
    if (rows.count != offset(range.count) || rows.width != 1) damaged(copy + " is cut short");
    std::string bytes(rows.count, '\0');
    all_bytes.read(bytes.data(), H5::PredType::NATIVE_UINT8, rows.in_memory, rows.in_file);
    std::vector<std::string> texts(range.count);
    for (std::size_t row = 0; row < range.count; ++row)
      texts[row].assign(bytes, offset(row), offset(row + 1) - offset(row));
    return texts;
  }

  RunMatrix matrix(const std::string& place, const std::string& name, RowRange runs) {
    const Dataset& source = dataset(place, name);
    const hdf5::Rows rows(source.data, runs.first, runs.count);
    return {.info = source.info, .rows = rows.count, .width = rows.width, .values = read_numbers(source.data, rows)};
  }

  std::string text(const std::string& place) const {
    std::string text;
    const H5::DataSet data = file_.openDataSet(place);
    if (data.getSpace().getSimpleExtentNpoints() != 1) damaged(place + " is not one text");
    data.read(text, data.getStrType());
    text.resize(std::strlen(text.c_str()));
    const std::string stored = hdf5::text_attribute(data, hdf5::checksum_attribute);
    if (!stored.empty() && stored != hdf5::checksum(text)) damaged(place + " does not match its checksum");
    return text;
  }

 private:
  std::filesystem::path path_;
  H5::H5File file_;
  std::map<std::string, std::vector<std::string>> names_;
  std::map<std::string, Dataset> datasets_;
};

ResultsFile::ResultsFile(const std::filesystem::path& file) : reader_(std::make_unique<Reader>(file)) {}
ResultsFile::~ResultsFile() = default;

const std::filesystem::path& ResultsFile::path() const { return reader_->path(); }

Provenance ResultsFile::provenance() const {
  Provenance provenance = reader_->guarded([&] {
    const H5::H5File& file = reader_->file();
    const bool has_command = file.nameExists("spec/command");  // Format 1 need not have one.
    return Provenance{.name = hdf5::text_attribute(file, "name"),
                      .rules_version = hdf5::number_attribute(file, "rules_version"),
                      .farm_version = hdf5::text_attribute(file, "farm_version"),
                      .farm_commit = hdf5::text_attribute(file, "farm_commit"),
                      .spec_text = reader_->text("spec/written"),
                      .resolved_text = reader_->text("spec/resolved"),
                      .command = has_command ? reader_->text("spec/command") : "farm run SPEC",
                      .plan_hash = hdf5::text_attribute(file, "plan_hash"),
                      .shard_index = hdf5::number_attribute(file, "shard_index"),
                      .shard_count = hdf5::number_attribute(file, "shard_count")};
  });
  const std::vector<std::string> files = column("inputs", "name").texts;
  const std::vector<std::string> hashes = column("inputs", "hash").texts;
  if (files.size() != hashes.size()) reader_->damaged("the columns of /inputs differ in length");
  for (std::size_t row = 0; row < files.size(); ++row) provenance.inputs.push_back({files[row], hashes[row]});
  return provenance;
}

std::vector<std::string> ResultsFile::names(const std::string& group) const {
  return reader_->guarded([&] { return reader_->names(group); });
}

std::size_t ResultsFile::rows(const std::string& group) const {
  return reader_->guarded([&]() -> std::size_t {
    const std::vector<std::string>& columns = reader_->names(group);
    if (columns.empty()) return 0;
    return hdf5::Rows(reader_->dataset(group + "/" + columns[0], columns[0]).data, 0, RowRange{}.count).count;
  });
}

Column ResultsFile::column(const std::string& group, const std::string& name, RowRange range) const {
  return reader_->guarded([&] {
    const Reader::Dataset& source = reader_->dataset(group + "/" + name, name);
    const hdf5::Rows rows(source.data, range.first, range.count);
    if (rows.width != 1) reader_->damaged(fmt::format("/{}/{} is not a column", group, name));
    if (source.data.getTypeClass() != H5T_STRING) return Column{source.info, read_numbers(source.data, rows), {}};
    if (source.copy.empty()) return Column{source.info, {}, read_texts(source.data, rows)};
    return Column{source.info, {}, reader_->copied_texts(source.copy, {range.first, rows.count})};
  });
}

RunTable ResultsFile::table(const std::string& group, RowRange range) const {
  RunTable table;
  for (const std::string& name : names(group)) {
    const Column& added = table.columns.emplace_back(column(group, name, range));
    const std::size_t length = added.numbers.size() + added.texts.size();
    if (table.columns.size() == 1) table.rows = length;
    if (length != table.rows) reader_->damaged(fmt::format("the columns of /{} differ in length", group));
  }
  const Column* modes = group == "runs" ? table.find("mode") : nullptr;
  if (modes != nullptr && std::ranges::count(modes->texts, "replay") > 0) {
    table.has_windows = std::ranges::any_of(column("cells", "settings", {}).texts, [](const auto& settings) {
      return settings.find("workload.windows = ") != std::string::npos;
    });
  }
  return table;
}

RunMatrix ResultsFile::series(const std::string& name, RowRange runs) const {
  return reader_->guarded([&] { return reader_->matrix("series/" + name, name, runs); });
}

RunMatrix ResultsFile::histogram(const std::string& name, RowRange runs) const {
  return reader_->guarded([&] {
    RunMatrix counts = reader_->matrix("histograms/" + name + "/counts", name, runs);
    RunMatrix edges = reader_->matrix("histograms/" + name + "/edges", name, {});
    if (edges.values.size() != counts.width + 1) reader_->damaged("the edges of " + name + " do not match its counts");
    counts.edges = std::move(edges.values);
    counts.edge_units = edges.info.units;
    return counts;
  });
}

RowRange ResultsFile::job_rows(std::size_t run) const {
  const auto first_row_from = [&](std::size_t wanted) {
    std::size_t low = 0;
    for (std::size_t high = rows("jobs"); low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      const std::vector<double> found = column("jobs", "run", {middle, 1}).numbers;
      if (found.empty()) reader_->damaged("/jobs/run holds no numbers");
      if (found[0] < static_cast<double>(wanted)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };
  const std::size_t first = first_row_from(run);
  return {first, first_row_from(run + 1) - first};
}

RunTable read_run_table(const std::filesystem::path& file) { return ResultsFile(file).table("runs"); }

}  // namespace farm::analysis
