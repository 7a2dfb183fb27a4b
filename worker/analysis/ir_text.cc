#include "worker/analysis/ir_text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/Operator.h"
#include "proto/text.h"

namespace lanewise {
namespace {

// A type that LLVM prints by its number in the module, which looks just like a value.
bool PrintsByNumber(const llvm::Type* type) {
  const auto* record = llvm::dyn_cast<llvm::StructType>(type);
  if (record != nullptr && !record->isLiteral()) return !record->hasName();
  return llvm::any_of(type->subtypes(), PrintsByNumber);
}

bool HasNumberedType(llvm::AttributeSet attributes) {
  return llvm::any_of(attributes, [](llvm::Attribute attribute) {
    return attribute.isTypeAttribute() && PrintsByNumber(attribute.getValueAsType());
  });
}

bool MentionsNumberedType(const llvm::User& user) {
  if (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(&user)) {
    if (PrintsByNumber(address->getSourceElementType())) return true;
  } else if (const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&user)) {
    if (PrintsByNumber(slot->getAllocatedType())) return true;
  } else if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&user)) {
    if (llvm::any_of(call->getAttributes(), HasNumberedType)) return true;
  }
  return PrintsByNumber(user.getType()) ||
         llvm::any_of(user.operand_values(), [](const llvm::Value* operand) {
           const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(operand);
           return expression != nullptr ? MentionsNumberedType(*expression)
                                        : PrintsByNumber(operand->getType());
         });
}

std::string PrintWithoutTypes(const llvm::Instruction& instruction,
                              llvm::ModuleSlotTracker& slots) {
  std::string text;
  llvm::raw_string_ostream out(text);
  if (!instruction.getType()->isVoidTy()) {
    instruction.printAsOperand(out, /*PrintType=*/false, slots);
    out << " = ";
  }
  out << instruction.getOpcodeName() << " ";
  llvm::interleaveComma(instruction.operand_values(), out, [&](const llvm::Value* operand) {
    if (llvm::isa<llvm::ConstantExpr, llvm::ConstantAggregate>(operand)) {
      out << "<constant>";
    } else {
      operand->printAsOperand(out, /*PrintType=*/false, slots);
    }
  });
  return text;
}

// In a printed function, an instruction begins on a line that is indented by exactly two spaces.
// Only the "]" that ends a switch looks the same.
void SplitInstructions(llvm::StringRef function, std::vector<std::string>& texts) {
  for (llvm::StringRef line : llvm::split(function, '\n')) {
    if (!line.consume_front("  ") || line.ltrim().starts_with("#dbg_")) continue;
    if (line.starts_with(" ") || line.starts_with("]")) {
      texts.back().append(" ").append(WithoutModuleNumbers(line.ltrim()));
    } else {
      texts.push_back(WithoutModuleNumbers(line));
    }
  }
}

}  // namespace

// Printing one value sets up a writer for the whole module, so the function is printed in one go.
std::vector<std::string> PrintValues(const llvm::Function& function,
                                     llvm::ModuleSlotTracker& slots) {
  std::vector<std::string> texts;
  texts.reserve(function.arg_size() + function.getInstructionCount());
  slots.incorporateFunction(function);
  for (const llvm::Argument& argument : function.args()) {
    llvm::raw_string_ostream out(texts.emplace_back());
    argument.printAsOperand(out, /*PrintType=*/!PrintsByNumber(argument.getType()), slots);
  }
  std::vector<std::pair<size_t, std::string>> untyped;
  size_t index = texts.size();
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (MentionsNumberedType(instruction)) {
      untyped.emplace_back(index, PrintWithoutTypes(instruction, slots));
    }
    ++index;
  }

  std::string printed;
  llvm::raw_string_ostream out(printed);
  out.SetBuffered();  // LLVM's writer takes its buffer's size from this stream.
  function.Value::print(out, slots);
  out.flush();
  SplitInstructions(printed, texts);
  for (const auto& [at, text] : untyped) texts[at] = WithoutModuleNumbers(text);
  return texts;
}

std::string PrintName(const llvm::Value& value) {
  std::string name;
  llvm::raw_string_ostream out(name);
  value.printAsOperand(out, /*PrintType=*/false);
  return ValidText(name);
}

std::string WithoutModuleNumbers(std::string_view instruction) {
  std::string text;
  size_t copied = 0;
  bool quoted = false;
  for (size_t at = 0; at + 1 < instruction.size(); ++at) {
    char sigil = instruction[at];
    quoted ^= sigil == '"';
    if (quoted || (sigil != '!' && sigil != '#' && sigil != '@')) continue;
    if (sigil == '!' && !llvm::isDigit(instruction[at + 1]) &&
        instruction.substr(0, at).ends_with(", ")) {
      instruction = instruction.substr(0, at - 2);
    } else if (llvm::isDigit(instruction[at + 1])) {
      text += instruction.substr(copied, at - copied - (sigil == '#' ? 1 : 0));
      if (sigil != '#') text.append(1, sigil).append("<unnamed>");
      copied = std::min(instruction.find_first_not_of("0123456789", at + 1), instruction.size());
    }
  }
  return ValidText(text.append(instruction.substr(copied)));
}

}  // namespace lanewise
