#include "server/function_records.h"

#include <cstring>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "proto/digest.h"

namespace lanewise {
namespace {

int64_t Hash(const std::string& bytes) {
  int64_t hash = 0;
  std::memcpy(&hash, Sha256(bytes).data(), sizeof hash);
  return hash;
}

// `last` has the ISA and the loads, which come after codegen.
void Describe(const v1::FunctionResult& last, storage::FunctionRecord& record) {
  std::string code;
  code.reserve(last.isa().size());
  std::set<absl::string_view> opcodes;
  bool is_symbol = true;
  for (absl::string_view line : absl::StrSplit(last.isa(), '\n')) {
    // Comments name IR blocks, and the symbol may have a suffix that changes with each build.
    line = absl::StripAsciiWhitespace(line.substr(0, line.find(';')));
    if (std::exchange(is_symbol, false) || line.empty()) continue;
    code.append(line.data(), line.size()).push_back('\n');
    if (absl::ascii_isalpha(line.front()))
      opcodes.insert(line.substr(0, line.find_first_of(" \t")));
    // Two instructions that are issued together.
    if (size_t dual = line.find(" :: "); dual != absl::string_view::npos) {
      opcodes.insert(line.substr(dual + 4, line.find(' ', dual + 4) - dual - 4));
    }
  }
  record.opcodes = " ";
  for (absl::string_view opcode : opcodes)
    record.opcodes.append(opcode.data(), opcode.size()).push_back(' ');
  std::string outcomes;
  for (const v1::Load& load : last.loads()) outcomes += static_cast<char>(load.outcome());
  record.hashes = {.isa = Hash(code), .loads = Hash(outcomes)};
}

}  // namespace

FunctionRecords PackUpdates(const engine::Outcome& outcome) {
  if (outcome.has_failure()) return {};
  std::map<uint32_t, std::vector<const engine::FunctionUpdate*>> updates;
  for (const engine::FunctionUpdate& update : outcome.updates()) {
    updates[update.function()].push_back(&update);
  }
  FunctionRecords records;
  for (const auto& [function, list] : updates) {
    v1::FunctionResult last;
    if (!last.ParseFromString(list.back()->detail())) continue;
    std::string detail;
    for (const engine::FunctionUpdate* update : list) detail += update->detail();
    storage::FunctionRecord& record = records[function];
    record.summary = list.back()->summary();
    record.detail = storage::Blob::Compress(detail);
    Describe(last, record);
  }
  return records;
}

}  // namespace lanewise
