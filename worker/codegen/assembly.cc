#include "worker/codegen/assembly.h"

#include <map>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"
#include "proto/text.h"

namespace lanewise {
namespace {

constexpr size_t kCommentColumn = 40;

bool IsDebugLine(llvm::StringRef line) {
  line = line.ltrim();
  return line.starts_with(".loc\t") || line.starts_with(".file\t") || line.starts_with(".cfi_") ||
         line.starts_with(";DEBUG_") || line.starts_with("; DEBUG_") ||
         // A label that code refers to has a comment that says so.
         (line.starts_with(".Ltmp") && line.ends_with(":"));
}

// Renumbers the local labels in a function's lines, whose numbers LLVM takes from the module.
class Labels {
 public:
  void Append(llvm::StringRef line, std::string& out) {
    const size_t start = out.size();
    while (true) {
      llvm::StringRef plain = line.take_until([](char c) { return c == '.' || c == 'B'; });
      out += plain;
      line = line.drop_front(plain.size());
      if (line.empty()) break;
      bool starts_word = out.size() == start || (!llvm::isAlnum(out.back()) && out.back() != '_');
      if (!starts_word || !AppendLabel(line, out)) {
        out += line.front();
        line = line.drop_front();
      }
    }
    // The length of a label decides the padding after it.
    if (size_t colon = out.find(": ", start); out[start] == '.' && colon != std::string::npos) {
      size_t padding = out.find_first_not_of(' ', colon + 1) - colon - 1;
      out.replace(colon + 1, padding,
                  kCommentColumn - std::min(colon + 1 - start, kCommentColumn - 1), ' ');
    }
  }

 private:
  // If `text` starts with a label, moves it to `out` under its new number.
  bool AppendLabel(llvm::StringRef& text, std::string& out) {
    for (llvm::StringRef prefix : {".LBB", "BB", ".Lpost_getpc", ".Lpost_addpc", ".Loffset_lo",
                                   ".Loffset_hi", ".Loffset", ".Ltmp"}) {
      llvm::StringRef rest = text;
      unsigned number = 0;
      if (!rest.consume_front(prefix) || rest.consumeInteger(10, number)) continue;
      const bool is_block = prefix.ends_with("BB");
      if (is_block && !rest.starts_with("_")) return false;
      std::map<unsigned, unsigned>& numbers = numbers_[prefix];
      // Loop comments name blocks without the ".L". A symbol of that shape is left as it is.
      if (prefix == "BB" && out.find(';', out.rfind('\n')) == std::string::npos) return false;
      out += prefix;
      out += std::to_string(is_block ? 0 : numbers.emplace(number, numbers.size()).first->second);
      text = rest;
      return true;
    }
    return false;
  }

  llvm::StringMap<std::map<unsigned, unsigned>> numbers_;
};

void ReadFigure(llvm::StringRef line, llvm::StringMap<llvm::StringRef>& figures) {
  if (line.consume_front("\t.set ")) {
    for (llvm::StringRef suffix : {"has_dyn_sized_stack", "has_recursion"}) {
      size_t at = line.find(("." + suffix).str());
      if (at != llvm::StringRef::npos) figures[suffix] = line.substr(at).split(", ").second;
    }
  } else if (line.consume_front("\t\t.amdhsa_uses_dynamic_stack ")) {
    // Where LLVM writes no symbols, this is the only sign.
    figures.try_emplace("has_dyn_sized_stack", line);
  } else if (line.consume_front("; ")) {
    llvm::StringRef name = line.take_while(llvm::isAlnum);
    llvm::StringRef value = line.drop_front(name.size()).ltrim(" :=");
    figures.try_emplace(name, value.split(" bytes/workgroup").first);
  }
}

}  // namespace

FunctionAssembly ReadFunctionAssembly(std::string_view symbol, std::string_view text) {
  enum { kHeader, kBody, kInlineAsm, kTrailer } part = kHeader;
  FunctionAssembly assembly;
  std::string isa;
  isa.reserve(text.size());
  llvm::raw_string_ostream label(isa);
  llvm::printEscapedString(symbol, label);
  isa += ":\n";
  Labels labels;
  assembly.source_lines.push_back(0);
  uint32_t source_line = 0;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    // ".loc FILE LINE COLUMN".
    if (part != kInlineAsm && line.starts_with("\t.loc\t")) {
      line.split(' ').second.consumeInteger(10, source_line);
    }
    if (part == kHeader && (line.starts_with("; %bb.") || line.starts_with(".LBB"))) part = kBody;
    if (part == kBody && (line.starts_with(".Lfunc_end") || line.starts_with("\t.section"))) {
      part = kTrailer;
    }
    if (part == kTrailer) {
      ReadFigure(line, assembly.figures);
    } else if (part == kInlineAsm) {
      isa.append(line).push_back('\n');
      assembly.source_lines.push_back(source_line);
      if (line == "\t;;#ASMEND") part = kBody;
    } else if (part == kBody && !line.empty() && !IsDebugLine(line)) {
      labels.Append(line, isa);
      isa.push_back('\n');
      const bool is_instruction = line.starts_with("\t") && !line.starts_with("\t.");
      assembly.source_lines.push_back(is_instruction ? source_line : 0);
      if (line == "\t;;#ASMSTART") part = kInlineAsm;
    }
  }
  assembly.isa = ValidText(isa);
  return assembly;
}

}  // namespace lanewise
