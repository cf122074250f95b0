#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/results/hdf5.hpp"
#include "analysis/results/run_table.hpp"

namespace farm::analysis::hdf5 {

enum class Storage : std::uint8_t { integer, float32, float64, text };

struct DatasetShape {
  Storage storage = Storage::float64;
  std::size_t rows = 0;
  std::size_t width = 0;         ///< 0 for one dimension.
  std::size_t longest_text = 0;  ///< In bytes.
};

/// A group that lists its members in the order of their creation.
H5::Group create_group(const H5::Group& parent, const std::string& name);

class CheckedCopy;

/// Fills a dataset row by row, a chunk at a time.
class DatasetWriter {
 public:
  DatasetWriter(const H5::Group& group, const ColumnInfo& info, const DatasetShape& shape);
  ~DatasetWriter();

  void add(double number) {
    numbers_.push_back(number);
    end_row();
  }
  void add(const std::string& text) {
    texts_.push_back(text);
    end_row();
  }
  /// A row of a dataset of two dimensions, filled up with `padding`.
  template <class Number>
  void add_row(const std::vector<Number>& row, double padding) {
    numbers_.insert(numbers_.end(), row.begin(), row.end());
    numbers_.resize((buffered_ + 1) * shape_.width, padding);
    end_row();
  }
  /// A row of NaN, or an empty text.
  void add_missing();

 private:
  /// The last row empties the buffer, so nothing is left to do once all have been added.
  void end_row() {
    ++buffered_;
    if (buffered_ == buffer_rows_ || written_ + buffered_ == shape_.rows) flush();
  }
  void flush();

  DatasetShape shape_;
  H5::DataSet dataset_;
  std::unique_ptr<CheckedCopy> copy_;
  std::size_t buffer_rows_;
  std::size_t written_ = 0;
  std::size_t buffered_ = 0;
  std::vector<double> numbers_;
  std::vector<std::string> texts_;
};

/// A dataset of one text, which unlike an attribute may be of any length.
void write_text(const H5::Group& group, const ColumnInfo& info, const std::string& text);

}  // namespace farm::analysis::hdf5
