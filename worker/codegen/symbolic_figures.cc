#include "worker/codegen/symbolic_figures.h"

#include <string>

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSymbol.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

namespace lanewise {

// LLVM's assembler, which knows the target's own operators, such as `occupancy(...)`.
class FigureEvaluator::Assembler {
 public:
  explicit Assembler(const llvm::TargetMachine& machine)
      : machine_(machine),
        context_(machine.getTargetTriple(), machine.getMCAsmInfo(), machine.getMCRegisterInfo(),
                 machine.getMCSubtargetInfo(), &sources_),
        file_info_(machine.getTarget().createMCObjectFileInfo(context_, /*PIC=*/true)) {
    context_.setObjectFileInfo(file_info_.get());
    context_.setDiagnosticHandler([](auto&&...) {});
    sources_.setDiagHandler([](const llvm::SMDiagnostic&, void*) {});
    streamer_.reset(machine.getTarget().createNullStreamer(context_));
  }

  void Assemble(const std::string& text) {
    unsigned buffer = sources_.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text), {});
    std::unique_ptr<llvm::MCAsmParser> parser(
        llvm::createMCAsmParser(sources_, context_, *streamer_, *machine_.getMCAsmInfo(), buffer));
    std::unique_ptr<llvm::MCTargetAsmParser> target_parser(machine_.getTarget().createMCAsmParser(
        *machine_.getMCSubtargetInfo(), *parser, *machine_.getMCInstrInfo(),
        machine_.Options.MCOptions));
    parser->setTargetParser(*target_parser);
    parser->Run(/*NoInitialTextSection=*/true, /*NoFinalize=*/true);
  }

  std::optional<int64_t> Evaluate(llvm::StringRef expression) {
    std::string name = "lanewise.figure." + std::to_string(count_++);
    Assemble(".set " + name + ", " + expression.str() + "\n");
    const llvm::MCSymbol* symbol = context_.lookupSymbol(name);
    int64_t value = 0;
    if (symbol == nullptr || !symbol->isVariable() ||
        !symbol->getVariableValue()->evaluateAsAbsolute(value)) {
      return std::nullopt;
    }
    return value;
  }

 private:
  const llvm::TargetMachine& machine_;
  llvm::SourceMgr sources_;
  llvm::MCContext context_;
  std::unique_ptr<llvm::MCObjectFileInfo> file_info_;
  std::unique_ptr<llvm::MCStreamer> streamer_;
  int count_ = 0;
};

FigureEvaluator::FigureEvaluator(const llvm::TargetMachine& machine, std::string_view assembly)
    : machine_(machine), assembly_(assembly) {}

FigureEvaluator::~FigureEvaluator() = default;

std::optional<uint32_t> FigureEvaluator::Evaluate(llvm::StringRef expression) {
  if (expression.empty()) return std::nullopt;
  if (uint32_t number = 0; !expression.getAsInteger(10, number)) return number;
  if (assembler_ == nullptr) {
    std::string definitions;
    for (llvm::StringRef line : llvm::split(assembly_, '\n')) {
      if (line.starts_with("\t.set ")) definitions.append(line).push_back('\n');
    }
    assembler_ = std::make_unique<Assembler>(machine_);
    assembler_->Assemble(definitions);
  }
  std::optional<int64_t> value = assembler_->Evaluate(expression);
  if (!value || !std::in_range<uint32_t>(*value)) return std::nullopt;
  return value;
}

}  // namespace lanewise
