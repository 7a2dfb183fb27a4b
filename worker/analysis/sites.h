// Source places, by number.
//
// A function's result is cached by a key that leaves out files and line numbers. So a result names
// a place only by its site: the rank of that debug location among the function's distinct ones. The
// module's line table turns sites into lines when the result is read.
#pragma once

#include <cstdint>
#include <vector>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"

namespace llvm {
class DILocation;
class Function;
}  // namespace llvm

namespace lanewise {

class Sites {
 public:
  // Numbers the locations of `function` as submitted.
  explicit Sites(const llvm::Function& function);

  // From 1, or 0 for null, for line 0, and for a location that the function did not have then.
  uint32_t Find(const llvm::DILocation* location) const { return numbers_.lookup(location); }

  // Makes Find() give the site of `original` for `substitute` too.
  void Alias(const llvm::DILocation* substitute, const llvm::DILocation* original) {
    numbers_.try_emplace(substitute, Find(original));
  }

  // Entry i is site i + 1.
  llvm::ArrayRef<const llvm::DILocation*> locations() const { return locations_; }

 private:
  llvm::DenseMap<const llvm::DILocation*, uint32_t> numbers_;
  std::vector<const llvm::DILocation*> locations_;
};

}  // namespace lanewise
