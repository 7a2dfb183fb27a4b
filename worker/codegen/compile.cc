#include "worker/codegen/compile.h"

#include <map>

#include "absl/strings/str_format.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "proto/bulky.h"
#include "proto/notes.h"
#include "worker/analysis/isa_links.h"
#include "worker/codegen/analysis_observers.h"
#include "worker/codegen/assembly.h"
#include "worker/codegen/instruction_classes.h"
#include "worker/codegen/llvm_compat.h"
#include "worker/codegen/occupancy.h"
#include "worker/codegen/pipeline.h"
#include "worker/codegen/plan.h"
#include "worker/codegen/readiness.h"
#include "worker/codegen/spills.h"
#include "worker/codegen/symbolic_figures.h"
#include "worker/codegen/target.h"
#include "worker/codegen/unit.h"

namespace lanewise {
namespace {

// LLVM would compile it as a call to an external function.
std::optional<v1::Error> CheckIntrinsics(const FunctionNode& node, const v1::Options& options) {
  if (options.as_llc()) return std::nullopt;
  for (const llvm::Function* callee : node.undefined_callees) {
    if (!IsUnknownIntrinsic(*callee)) continue;
    return MakeError(
        v1::Error::KIND_INPUT,
        absl::StrFormat("calls %s, an intrinsic that LLVM %s does not have: check the "
                        "name, or whether the IR comes from a newer or incompatible LLVM",
                        callee->getName().str(), LLVM_VERSION_STRING));
  }
  return std::nullopt;
}

// One function of a unit. Passes may replace or delete the llvm::Function, so this outlives it.
struct Subject {
  uint32_t index = 0;
  v1::FunctionResult result;
  v1::Metrics machine_metrics;  // They join the result only if the function compiles.
  std::unique_ptr<FunctionAnalysis> analysis;  // Null if it is there only for its callers' sake.
  std::optional<uint32_t> dynamic_lds_bytes;
  bool may_have_no_code = false;
  std::optional<Launch> launch;  // Set when it is printed.
  size_t text_begin = 0;
  size_t text_end = 0;
};

class UnitCompiler {
 public:
  UnitCompiler(LoadedModule& loaded, const CompileListener& listener)
      : loaded_(loaded), listener_(listener), pipeline_(loaded) {}

  void Run(const engine::CompileWork& work) {
    const std::vector<FunctionNode> graph = BuildModuleGraph(loaded_);
    const std::vector<uint32_t> kept(work.kept().begin(), work.kept().end());
    for (uint32_t index : kept) AddSubject(index, graph.at(index));
    if (loaded_.machine_functions != nullptr) return AnalyzeMachineIr(work);
    ReduceToUnit(graph, kept);
    AnalyzeInput(work);
    NameSubjects();
    Observe();
    pipeline_.Run(llvm::CodeGenFileType::AssemblyFile);
    TakeDiagnostics();
    FigureEvaluator evaluator(*loaded_.machine, pipeline_.output());
    for (auto& [index, subject] : subjects_) {
      if (subject.analysis != nullptr && !subject.result.has_error()) ReadCode(subject, evaluator);
      if (subject.analysis != nullptr || subject.result.has_error()) Report(subject);
    }
  }

 private:
  void AddSubject(uint32_t index, const FunctionNode& node) {
    const llvm::Function& function = *node.function;
    Subject& subject = subjects_[index];
    subject.index = index;
    subject.result.set_name(ReportedName(function));
    subject.result.set_uses_dynamic_lds(node.uses_dynamic_lds && IsEntryPoint(function));
    subject.dynamic_lds_bytes = DynamicLdsBytes(node, loaded_.options);
    subject.may_have_no_code = function.isDiscardableIfUnused() || loaded_.options.as_llc();
    if (auto error = CheckIntrinsics(node, loaded_.options))
      *subject.result.mutable_error() = *std::move(error);
  }

  void AnalyzeInput(const engine::CompileWork& work) {
    llvm::ModuleSlotTracker slots(loaded_.module.get(), /*ShouldInitializeAllMetadata=*/false);
    for (uint32_t index : work.wanted()) {
      listener_.enter(index);
      Subject& subject = subjects_.at(index);
      subject.analysis =
          std::make_unique<FunctionAnalysis>(*loaded_.functions[index], *loaded_.machine, slots,
                                             loaded_.options.stage(), subject.result);
      if (loaded_.options.with_outline()) {
        subject.analysis->AddOutline(*loaded_.functions[index], loaded_.options.with_isa_links());
      }
      Report(subject);
    }
    listener_.enter(std::nullopt);
  }

  void AnalyzeMachineIr(const engine::CompileWork& work) {
    for (uint32_t index : work.wanted()) {
      listener_.enter(index);
      Subject& subject = subjects_.at(index);
      *subject.result.add_notes() =
          MakeNote(v1::Note::KIND_NO_CODE, "machine IR is analysed, but not compiled");
      const absl::Status status = AnalyzeMachineInput(
          loaded_.machine_functions->getOrCreateMachineFunction(*loaded_.functions[index]),
          loaded_.options.with_outline(), subject.result);
      if (!status.ok()) {
        *subject.result.mutable_error() =
            MakeError(v1::Error::KIND_INPUT, std::string(status.message()));
      }
      Report(subject);
    }
  }

  // Passes keep a function's name when they replace it. One without a name is found by address.
  void NameSubjects() {
    for (auto& [index, subject] : subjects_) {
      const llvm::Function* function = loaded_.functions[index];
      if (function->hasName()) {
        named_[function->getName()] = &subject;
      } else {
        unnamed_[function] = &subject;
      }
    }
  }

  Subject* Find(const llvm::Function& function) const {
    return function.hasName() && named_.contains(function.getName())
               ? named_.lookup(function.getName())
               : unnamed_.lookup(&function);
  }

  void Observe() {
    pipeline_.OnFunction([this](const llvm::Function* function) {
      Subject* subject = function != nullptr ? Find(*function) : nullptr;
      listener_.enter(subject != nullptr ? std::optional(subject->index) : std::nullopt);
    });
    AddAnalysisObservers(pipeline_, [this](const llvm::Function& function) {
      Subject* subject = Find(function);
      return subject != nullptr ? subject->analysis.get() : nullptr;
    });
    ObserveSpills(pipeline_, [this](const llvm::Function& function) {
      Subject* subject = Find(function);
      return subject != nullptr ? &subject->machine_metrics : nullptr;
    });
    pipeline_.Before(Pipeline::kPrinter, ObserveMachine([this](const llvm::MachineFunction& code) {
                       if (Subject* subject = Find(code.getFunction())) {
                         subject->text_begin = pipeline_.output().size();
                         subject->launch = Launch::For(*loaded_.machine, code.getFunction());
                       }
                     }));
    pipeline_.After(Pipeline::kPrinter, ObserveMachine([this](const llvm::MachineFunction& code) {
                      if (Subject* subject = Find(code.getFunction())) {
                        subject->text_end = pipeline_.output().size();
                      }
                    }));
  }

  void TakeDiagnostics() {
    for (const Diagnostic& diagnostic : loaded_.diagnostics->Take()) {
      if (Subject* subject = named_.lookup(diagnostic.function)) {
        Apply(diagnostic, subject->result);
      } else if (diagnostic.is_error) {
        for (auto& [index, each] : subjects_) Apply(diagnostic, each.result);
      }
    }
  }

  static void Apply(const Diagnostic& diagnostic, v1::FunctionResult& result) {
    if (diagnostic.is_error) {
      if (result.has_error()) return;
      *result.mutable_error() = MakeError(v1::Error::KIND_CODEGEN, diagnostic.message);
    } else if (llvm::none_of(result.notes(), [&](const v1::Note& note) {
                 return note.message() == diagnostic.message;
               })) {
      *result.add_notes() = MakeNote(v1::Note::KIND_WARNING, diagnostic.message);
    }
  }

  void ReadCode(Subject& subject, FigureEvaluator& evaluator) {
    v1::FunctionResult& result = subject.result;
    if (!subject.launch) {
      if (subject.may_have_no_code) {
        *result.add_notes() =
            MakeNote(v1::Note::KIND_NO_CODE,
                     "it has no code of its own: it is unused, inlined, external or dropped");
      } else {
        *result.mutable_error() =
            MakeError(v1::Error::KIND_CODEGEN, "LLVM deletes this function without saying why");
      }
      return;
    }
    FunctionAssembly assembly = ReadFunctionAssembly(
        result.name(),
        pipeline_.output().substr(subject.text_begin, subject.text_end - subject.text_begin));
    auto figure = [&](const char* name) {
      return evaluator.Evaluate(assembly.figures.lookup(name));
    };
    v1::Metrics& metrics = *result.mutable_metrics();
    metrics.MergeFrom(subject.machine_metrics);
    if (auto value = figure(kSgprsFigure)) metrics.set_sgprs(*value);
    if (auto value = figure("NumVgprs")) metrics.set_vgprs(*value);
    if (auto value = figure("NumAgprs")) metrics.set_agprs(*value);
    if (auto value = figure("ScratchSize")) metrics.set_scratch_bytes(*value);
    if (auto value = figure("LDSByteSize")) metrics.set_lds_bytes(*value);
    if (auto value = figure("Occupancy")) metrics.set_occupancy(*value);
    if (auto value = figure("codeLenInByte")) metrics.set_code_bytes(*value);
    if (!metrics.has_agprs()) metrics.clear_spilled_agprs();
    result.set_uses_dynamic_stack(figure("has_dyn_sized_stack") > 0U ||
                                  figure("has_recursion") > 0U);
    ExplainOccupancy(*subject.launch, figure("TotalNumVgprs").value_or(metrics.vgprs()),
                     subject.dynamic_lds_bytes, result);
    CountInstructions(assembly.isa, metrics);
    subject.analysis->SeeMetrics();
    if (loaded_.options.with_outline() && loaded_.options.with_isa_links()) {
      for (uint32_t line : assembly.source_lines) {
        result.mutable_outline()->add_isa_links(LinkOfLine(line));
      }
    }
    result.set_isa(std::move(assembly.isa));
  }

  void Report(Subject& subject) {
    engine::FunctionUpdate update;
    update.set_function(subject.index);
    update.set_detail(TakeBulkyFields(subject.result));
    *update.mutable_summary() = subject.result;
    listener_.update(std::move(update));
  }

  LoadedModule& loaded_;
  const CompileListener& listener_;
  std::map<uint32_t, Subject> subjects_;
  llvm::StringMap<Subject*> named_;
  llvm::DenseMap<const llvm::Function*, Subject*> unnamed_;
  Pipeline pipeline_;
};

}  // namespace

void CompileFunctions(LoadedModule& loaded, const engine::CompileWork& work,
                      const CompileListener& listener) {
  UnitCompiler(loaded, listener).Run(work);
}

v1::CompileResponse EmitModule(LoadedModule& loaded, v1::FileType file_type) {
  v1::CompileResponse response;
  auto fail = [&](v1::Error error, std::string_view function) {
    if (!function.empty()) error.set_message(ValidText(function) + ": " + error.message());
    *response.mutable_error() = std::move(error);
    return response;
  };
  if (loaded.machine_functions != nullptr) {
    return fail(MakeError(v1::Error::KIND_INPUT, "machine IR can be analysed, but not compiled"),
                "");
  }
  const std::vector<FunctionNode> graph = BuildModuleGraph(loaded);
  NoteUnfinishedIr(graph, loaded.result);
  *response.mutable_target() = loaded.result.target();
  *response.mutable_notes() = loaded.result.notes();
  for (const FunctionNode& node : graph) {
    if (auto error = CheckIntrinsics(node, loaded.options))
      return fail(*error, node.function->getName());
  }

  Pipeline pipeline(loaded);
  pipeline.Run(file_type == v1::FILE_TYPE_OBJECT ? llvm::CodeGenFileType::ObjectFile
                                                 : llvm::CodeGenFileType::AssemblyFile);
  for (const Diagnostic& diagnostic : loaded.diagnostics->Take()) {
    if (diagnostic.is_error) {
      return fail(MakeError(v1::Error::KIND_CODEGEN, diagnostic.message), diagnostic.function);
    }
    *response.add_notes() = MakeNote(v1::Note::KIND_WARNING, diagnostic.message);
  }
  response.set_output(pipeline.output().data(), pipeline.output().size());
  return response;
}

std::optional<uint32_t> DynamicLdsBytes(const FunctionNode& node, const v1::Options& options) {
  if (!node.uses_dynamic_lds || !IsEntryPoint(*node.function)) return std::nullopt;
  if (options.has_dynamic_lds_bytes()) return options.dynamic_lds_bytes();
  if (options.sidecar().has_dynamic_lds_bytes()) return options.sidecar().dynamic_lds_bytes();
  return std::nullopt;
}

}  // namespace lanewise
