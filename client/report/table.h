// Lines up cells in columns.
#pragma once

#include <string>
#include <vector>

#include "client/report/style.h"

namespace lanewise {

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
};

class Table {
 public:
  enum class Align { kLeft, kRight };
  struct Column {
    std::string heading;
    Align align = Align::kLeft;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void AddRow(std::vector<Cell> cells);
  bool empty() const { return rows_.empty(); }

  // Leaves out the columns whose cells are all empty, and the headings if there are none. A row
  // whose first cell is very long gives that cell a line of its own.
  void AppendTo(std::string& out, const Style& style, size_t indent = 2) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace lanewise
