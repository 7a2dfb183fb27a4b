// Evaluates the figures that llc prints as expressions. It does so for a function that recurses or
// calls unknown code, since the values depend on functions that come later.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "llvm/ADT/StringRef.h"

namespace llvm {
class TargetMachine;
}  // namespace llvm

namespace lanewise {

class FigureEvaluator {
 public:
  // `assembly` is the output for a whole module, and must outlive this object.
  FigureEvaluator(const llvm::TargetMachine& machine, std::string_view assembly);
  ~FigureEvaluator();

  // The value that the assembler would give `expression`, if it has one.
  std::optional<uint32_t> Evaluate(llvm::StringRef expression);

 private:
  class Assembler;

  const llvm::TargetMachine& machine_;
  std::string_view assembly_;
  std::unique_ptr<Assembler> assembler_;  // Made for the first expression that is not a number.
};

}  // namespace lanewise
