#include "worker/analysis/isa_links.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/CommandLine.h"
#include "worker/analysis/ir_snapshot.h"

namespace lanewise {
namespace {

constexpr uint32_t kLineOfNoLink = 1U << 30;

void AddSubprogram(llvm::Function& function) {
  llvm::DIBuilder builder(*function.getParent());
  llvm::DIFile* file = builder.createFile("links", "");
  builder.createCompileUnit(llvm::dwarf::DW_LANG_C, file, "", /*isOptimized=*/true, "", 0, "",
                            llvm::DICompileUnit::LineTablesOnly);
  function.setSubprogram(builder.createFunction(
      file, "links", "", file, 1, builder.createSubroutineType(builder.getOrCreateTypeArray({})), 1,
      llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
  builder.finalize();
}

// Otherwise an instruction without a location is printed under the .loc of the one before it.
void PrintUnknownLocations() {
  constexpr llvm::StringLiteral kName = "use-unknown-locations";
  if (llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(kName)) {
    option->addOccurrence(0, kName, "Enable");
  }
}

// Keeps the scope, on which debug records depend.
llvm::DILocation* Linked(const llvm::Instruction& instruction, NodeId id) {
  const llvm::DILocation* real = instruction.getDebugLoc().get();
  llvm::DILocalScope* scope =
      real != nullptr ? real->getScope() : instruction.getFunction()->getSubprogram();
  return llvm::DILocation::get(instruction.getContext(), kLineOfNoLink + LinkOfInput(id), 0, scope,
                               real != nullptr ? real->getInlinedAt() : nullptr);
}

}  // namespace

uint32_t LinkOfLine(uint32_t line) { return line > kLineOfNoLink ? line - kLineOfNoLink : 0; }

uint32_t LinkOf(const llvm::DILocation* location) {
  return location != nullptr ? LinkOfLine(location->getLine()) : 0;
}

void PlantLinks(llvm::Function& function, const IrSnapshot& input, Sites& sites) {
  // Codegen may inline it into a caller, where its links would stand for other instructions.
  if (function.hasFnAttribute(llvm::Attribute::AlwaysInline) && !function.use_empty()) return;
  PrintUnknownLocations();
  if (function.getSubprogram() == nullptr) AddSubprogram(function);
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    llvm::DILocation* linked = Linked(instruction, input.Find(&instruction));
    sites.Alias(linked, instruction.getDebugLoc().get());
    instruction.setDebugLoc(linked);
  }
}

void RelinkArguments(const llvm::Function& function, const IrSnapshot& input) {
  if (function.getSubprogram() == nullptr) return;
  for (NodeId id = 0; id < function.arg_size() && id < input.graph().size(); ++id) {
    auto* made =
        llvm::dyn_cast_or_null<llvm::Instruction>(const_cast<llvm::Value*>(input.ValueOf(id)));
    // The chain of casts, shifts and the load ends at the call that gives the arguments' address.
    while (made != nullptr && made->getNumOperands() > 0 && input.Find(made) == kNone &&
           !llvm::isa<llvm::PHINode>(made)) {
      made->setDebugLoc({});
      if (llvm::isa<llvm::CallInst>(made)) break;
      made->setDebugLoc(Linked(*made, id));
      made = llvm::dyn_cast<llvm::Instruction>(made->getOperand(0));
    }
  }
}

}  // namespace lanewise
