#include "worker/codegen/plan.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "proto/graph.h"
#include "proto/notes.h"
#include "proto/text.h"
#include "worker/codegen/compile.h"
#include "worker/codegen/function_hash.h"
#include "worker/codegen/llvm_compat.h"
#include "worker/codegen/module_graph.h"
#include "worker/codegen/readiness.h"
#include "worker/codegen/target.h"

namespace lanewise {
namespace {

// Passes take this long, in instructions, to start and finish even an empty function.
constexpr uint64_t kCostOfEmptyFunction = 25;

class LineTableBuilder {
 public:
  explicit LineTableBuilder(engine::LineTable& table) : table_(table) {}

  void AddFunction(const Sites& sites) {
    engine::LineTable::Sites& entry = *table_.add_functions();
    for (const llvm::DILocation* location : sites.locations()) {
      auto [file, added] = files_.try_emplace(location->getFile(), files_.size());
      if (added) table_.add_files(ValidText(location->getFilename()));
      entry.add_files(file->second);
      entry.add_lines(location->getLine());
      entry.add_columns(location->getColumn());
    }
  }

 private:
  engine::LineTable& table_;
  llvm::DenseMap<const llvm::DIFile*, uint32_t> files_;
};

v1::FunctionResult Heading(const FunctionNode& node) {
  const llvm::Function& function = *node.function;
  v1::FunctionResult heading;
  heading.set_name(ReportedName(function));
  heading.set_demangled_name(ValidText(llvm::demangle(heading.name())));
  heading.set_entry_point(IsEntryPoint(function));
  heading.set_reached(node.reached);
  if (const llvm::DISubprogram* source = function.getSubprogram()) {
    heading.mutable_location()->set_file(ValidText(source->getFilename()));
    heading.mutable_location()->set_line(source->getLine());
  }
  return heading;
}

bool Matches(const v1::FunctionResult& heading, llvm::StringRef asked) {
  asked.consume_front("@");
  return asked == heading.name() ||
         llvm::is_contained(ShortNames(heading.demangled_name()), std::string_view(asked));
}

void SelectFunctions(const v1::Options& options, engine::Plan& plan) {
  for (engine::PlannedFunction& function : *plan.mutable_functions()) {
    function.set_selected(options.functions().empty() ||
                          llvm::any_of(options.functions(), [&](const std::string& asked) {
                            return Matches(function.heading(), asked);
                          }));
  }
}

void AssignKeys(const LoadedModule& loaded, std::span<const FunctionNode> graph,
                std::span<const Digest> bodies, ModuleHasher& hasher, std::string_view digest,
                engine::Plan& plan) {
  HashWriter settings;
  v1::Target target = loaded.result.target();
  target.clear_wave_size();  // It describes one function, and follows from that one's attributes.
  target.clear_variant();
  settings.Text(target.SerializeAsString());
  // With `as_llc`, the target has only what the options gave.
  settings.Text(TripleOf(*loaded.module).str());
  settings.Number(std::max(loaded.options.stage(), v1::STAGE_INPUT));
  settings.Number(loaded.options.with_outline());
  settings.Number(loaded.options.with_isa_links());
  settings.Nested(hasher.OfSettings());
  // The hasher does not see the bodies of machine functions.
  if (loaded.machine_functions != nullptr) settings.Text(digest);
  const Digest shared = settings.Finish();

  std::optional<Digest> whole;
  if (llvm::any_of(graph, [](const FunctionNode& node) { return node.needs_whole_module; })) {
    HashWriter writer;
    writer.Nested(hasher.OfRemainder());
    for (const Digest& body : bodies) writer.Nested(body);
    whole = writer.Finish();
  }

  // `code` stands for a function's machine code, on which that of its callers depends.
  std::vector<Digest> code(graph.size());
  Graph callees;
  for (const FunctionNode& node : graph) callees.push_back(node.callees);
  for (uint32_t i : CalleesFirst(callees)) {
    const FunctionNode& node = graph[i];
    HashWriter writer;
    writer.Nested(bodies[i]);
    if (node.function->hasLocalLinkage()) writer.Number(node.live * 2 + node.tail_called);
    for (const llvm::GlobalVariable* used : node.variables) writer.Nested(hasher.OfVariable(*used));
    for (uint32_t callee : node.callees) writer.Nested(code[callee]);
    code[i] = writer.Finish();
  }

  for (uint32_t i = 0; i < graph.size(); ++i) {
    HashWriter writer;
    writer.Nested(shared);
    writer.Nested(graph[i].needs_whole_module ? *whole : code[i]);
    writer.Number(graph[i].needs_whole_module ? i + 1 : 0);
    if (std::optional<uint32_t> bytes = DynamicLdsBytes(graph[i], loaded.options)) {
      writer.Number(*bytes);
    }
    const Digest key = writer.Finish();
    plan.mutable_functions(i)->set_key(key.data(), key.size());
  }
}

}  // namespace

engine::Plan PlanModule(const LoadedModule& loaded, std::string_view digest) {
  engine::Plan plan;
  *plan.mutable_module() = loaded.result;
  const std::vector<FunctionNode> graph = BuildModuleGraph(loaded);
  if (loaded.machine_functions == nullptr) NoteUnfinishedIr(graph, *plan.mutable_module());

  ModuleHasher hasher(*loaded.module);
  LineTableBuilder lines(*plan.mutable_lines());
  std::vector<Digest> bodies;
  for (const FunctionNode& node : graph) {
    const Sites sites(*node.function);
    lines.AddFunction(sites);
    bodies.push_back(hasher.OfFunction(*node.function, sites));

    engine::PlannedFunction& function = *plan.add_functions();
    *function.mutable_heading() = Heading(node);
    function.mutable_callees()->Add(node.callees.begin(), node.callees.end());
    function.set_needs_whole_module(node.needs_whole_module);
    function.set_cost(kCostOfEmptyFunction + node.function->getInstructionCount());
  }
  AssignKeys(loaded, graph, bodies, hasher, digest, plan);
  SelectFunctions(loaded.options, plan);
  return plan;
}

std::string ReportedName(const llvm::Function& function) {
  if (function.hasName()) return ValidText(function.getName());
  std::string operand;
  llvm::raw_string_ostream out(operand);
  function.printAsOperand(out, /*PrintType=*/false);
  return operand.substr(1);
}

}  // namespace lanewise
