// Hashes IR by its structure, for cache keys.
//
// A hash covers all that codegen or the analysis can see, which includes names, the order of each
// value's uses, and debug records. It leaves out what cannot change a result: files and line
// numbers, and the numbers that metadata and attribute groups have in the module's text.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Module.h"
#include "worker/analysis/sites.h"

namespace lanewise {

using Digest = std::array<uint8_t, 32>;

// Feeds values to a hash so that different sequences give different bytes.
class HashWriter {
 public:
  void Number(uint64_t number);
  void Text(std::string_view text);
  void Nested(const Digest& digest) { bytes_.append(digest.begin(), digest.end()); }
  Digest Finish() const;

 private:
  std::string bytes_;
};

class ModuleHasher {
 public:
  explicit ModuleHasher(const llvm::Module& module);

  // A function's body and attributes. Of the globals that it names, only the declarations count.
  Digest OfFunction(const llvm::Function& function, const Sites& sites);
  // A variable with its initialiser.
  Digest OfVariable(const llvm::GlobalVariable& variable);
  // What the module says to all its functions, such as its flags.
  Digest OfSettings();
  // The rest: all declarations, variables, aliases and module asm, and the order of their uses.
  Digest OfRemainder();

 private:
  class Writer;

  const llvm::Module& module_;
  // Blocks, arguments and instructions, each numbered within its function.
  llvm::DenseMap<const llvm::Value*, uint32_t> numbers_;
  // The place of each use of a global or a constant expression in its value's list of uses.
  llvm::DenseMap<const llvm::Use*, uint32_t> use_ranks_;
  llvm::DenseMap<const llvm::GlobalValue*, uint32_t> places_;
  llvm::DenseMap<const void*, Digest> digests_;  // Of types, attribute lists and variables.
  llvm::SmallVector<llvm::StringRef> metadata_kinds_;
  llvm::SmallVector<llvm::StringRef> sync_scopes_;
};

}  // namespace lanewise
