#include "client/report/table.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr size_t kMaxFirstWidth = 44;

// In characters: the later bytes of a UTF-8 sequence do not count.
size_t Width(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void Table::AddRow(std::vector<Cell> cells) {
  cells.resize(columns_.size());
  for (Cell& cell : cells) cell.text = OneLine(cell.text);
  rows_.push_back(std::move(cells));
}

void Table::AppendTo(std::string& out, const Style& style, size_t indent) const {
  std::vector<size_t> widths(columns_.size());
  for (const std::vector<Cell>& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t width = Width(row[i].text);
      if (width == 0) continue;
      const bool own_line = i == 0 && width > kMaxFirstWidth;
      widths[i] = std::max({widths[i], own_line ? 1 : width, Width(columns_[i].heading)});
    }
  }

  auto append_row = [&](const std::vector<Cell>& row) {
    size_t gap = indent;  // Spaces are written only when text follows them.
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const size_t width = Width(row[i].text);
      const size_t padding = widths[i] - std::min(width, widths[i]);
      const bool right = columns_[i].align == Align::kRight;
      if (right) gap += padding;
      if (width > 0)
        out.append(std::exchange(gap, 0), ' ').append(style.Paint(row[i].tone, row[i].text));
      if (width > widths[i]) {
        out += '\n';
        gap = indent + widths[i];
      }
      gap += 2 + (right ? 0 : padding);
    }
    out += '\n';
  };
  std::vector<Cell> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back({column.heading, Tone::kDim});
  if (!rows_.empty() &&
      std::ranges::any_of(headings, [](const Cell& cell) { return !cell.text.empty(); })) {
    append_row(headings);
  }
  for (const std::vector<Cell>& row : rows_) append_row(row);
}

}  // namespace lanewise
