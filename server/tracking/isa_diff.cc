#include "server/tracking/isa_diff.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/tracking/sequence_diff.h"

namespace lanewise {
namespace {

// "v[4:7]" becomes "v*4", so that a change of width still shows.
std::string WithoutNumbers(const std::string& line) {
  static const LazyRE2 kNumbered = {
      R"((.*?)(?:\b([vsa])(?:\d+\b|\[(\d+):(\d+)\])|(\.LBB)\d+_\d+))"};
  re2::StringPiece rest = line;
  std::string out;
  for (std::string before, bank, low, high, label;
       RE2::Consume(&rest, *kNumbered, &before, &bank, &low, &high, &label);) {
    absl::StrAppend(&out, before, bank, label, "*");
    uint32_t first = 0;
    uint32_t last = 0;
    if (absl::SimpleAtoi(low, &first) && absl::SimpleAtoi(high, &last))
      absl::StrAppend(&out, last - first + 1);
  }
  return out.append(rest.data(), rest.size());
}

struct Listing {
  Listing(std::string_view isa, bool ignore_registers) {
    if (isa.ends_with('\n')) isa.remove_suffix(1);
    if (!isa.empty()) lines = absl::StrSplit(std::string(isa), '\n');
    for (const std::string& line : lines) {
      std::string code(absl::StripAsciiWhitespace(line.substr(0, line.find(';'))));
      // The first line is the symbol, which may have a suffix that changes with each build.
      if (tokens.empty()) code = ":";
      tokens.push_back(std::hash<std::string>()(ignore_registers ? WithoutNumbers(code) : code));
    }
  }

  std::vector<std::string> lines;
  std::vector<size_t> tokens;
};

}  // namespace

google::protobuf::RepeatedPtrField<v1::DiffHunk> DiffIsa(std::string_view before,
                                                         std::string_view after,
                                                         bool ignore_registers,
                                                         size_t context_lines) {
  const Listing a(before, ignore_registers);
  const Listing b(after, ignore_registers);
  struct Row {
    size_t a, b;  // The next line of each side.
    bool has_a, has_b;
  };
  std::vector<Row> rows;
  auto common = CommonSubsequence(a.tokens, b.tokens);
  common.emplace_back(a.lines.size(), b.lines.size());
  for (size_t i = 0, j = 0; auto [same_a, same_b] : common) {
    for (; i < same_a; ++i) rows.push_back({i, j, true, false});
    for (; j < same_b; ++j) rows.push_back({i, j, false, true});
    if (i < a.lines.size()) rows.push_back({i++, j++, true, true});
  }

  google::protobuf::RepeatedPtrField<v1::DiffHunk> hunks;
  size_t written = 0;
  for (size_t change = 0; change < rows.size(); ++change) {
    if (rows[change].has_a && rows[change].has_b) continue;
    const size_t from = change - std::min(change, context_lines);
    if (hunks.empty() || from > written) {
      written = from;
      v1::DiffHunk& hunk = *hunks.Add();
      hunk.set_before_line(rows[from].a + 1);
      hunk.set_after_line(rows[from].b + 1);
    }
    for (; written < std::min(rows.size(), change + context_lines + 1); ++written) {
      v1::DiffHunk::Line& line = *hunks.rbegin()->add_lines();
      if (rows[written].has_a) line.set_before(a.lines[rows[written].a]);
      if (rows[written].has_b) line.set_after(b.lines[rows[written].b]);
    }
  }
  return hunks;
}

}  // namespace lanewise
