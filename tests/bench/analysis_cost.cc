// Measures what the analysis costs, in CPU time of one warm process.
//
//   analysis-cost FILE...   beside compiling alone, for modules that name their GPU
//   analysis-cost           beside LLVM's own analysis, on functions that grow
#include <ctime>
#include <functional>

#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "llvm/ADT/GenericUniformityImpl.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Support/MemoryBuffer.h"
#include "tests/support/in_process.h"
#include "worker/codegen/analysis_observers.h"

namespace lanewise {
namespace {

constexpr int kRepeats = 3;

double Seconds(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

struct Analyzed {
  v1::FunctionResult result;
  std::optional<FunctionAnalysis> analysis;
};

// Returns the assembly. With `analyze` it also makes and serialises the results, as an engine does.
std::string Compile(LoadedModule& loaded, bool analyze) {
  llvm::StringMap<Analyzed> functions;
  Pipeline pipeline(loaded);
  if (analyze) {
    llvm::ModuleSlotTracker slots(loaded.module.get(), /*ShouldInitializeAllMetadata=*/false);
    for (llvm::Function* function : loaded.functions) {
      Analyzed& entry = functions[function->getName()];
      entry.analysis.emplace(*function, *loaded.machine, slots, v1::STAGE_INPUT, entry.result);
      entry.result.SerializeAsString();
      v1::FunctionResult().mutable_values()->Swap(entry.result.mutable_values());
    }
    AddAnalysisObservers(pipeline, [&](const llvm::Function& function) {
      auto found = functions.find(function.getName());
      return found == functions.end() ? nullptr : &*found->second.analysis;
    });
  }
  pipeline.Run(llvm::CodeGenFileType::AssemblyFile);
  for (const auto& entry : functions) entry.second.result.SerializeAsString();
  return std::string(pipeline.output());
}

int CompareWithCodegen(llvm::ArrayRef<char*> paths) {
  std::array<double, 2> totals{};
  for (const char* path : paths) {
    auto file = llvm::MemoryBuffer::getFile(path);
    std::array<double, 2> best = {HUGE_VAL, HUGE_VAL};
    std::array<std::string, 2> assembly;
    for (int run = 0; run < 2 * kRepeats; ++run) {
      const int analyze = run % 2;
      auto loaded = TryLoad(file ? (*file)->getBuffer().str() : "", /*mcpu=*/"");
      if (!file || !loaded.ok()) {
        absl::FPrintF(stderr, "%s: %s\n", path,
                      file ? loaded.status().ToString() : file.getError().message());
        return 2;
      }
      best[analyze] = std::min(
          best[analyze], Seconds([&] { assembly[analyze] = Compile(**loaded, analyze != 0); }));
    }
    if (assembly[0] != assembly[1]) {
      absl::FPrintF(stderr, "%s: the analysis changes the assembly\n", path);
      return 1;
    }
    for (int analyze : {0, 1}) totals[analyze] += best[analyze];
  }
  absl::PrintF("%d modules: %.2f s alone, %.2f s with the analysis: %+.1f%%; same assembly\n",
               paths.size(), totals[0], totals[1], 100 * (totals[1] / totals[0] - 1));
  return 0;
}

// A function is `head` for each step $0 with $1 as the next, and then `tail` for each in reverse.
struct Shape {
  const char* name;
  int largest;  // In instructions.
  int instructions_per_step;
  const char* head;
  const char* tail;
};

constexpr auto kShapes = std::to_array<Shape>({
    {"if-then chain", 100000, 6,
     "b$0:\n %c$0 = icmp eq i32 %id, $0\n br i1 %c$0, label %t$0, label %j$0\n"
     "t$0:\n %v$0 = add i32 %n, $0\n br label %j$0\n"
     "j$0:\n %p$0 = phi i32 [ %n, %b$0 ], [ %v$0, %t$0 ]\n br label %b$1\n",
     ""},
    {"loop chain", 100000, 5,
     "b$0:\n br label %l$0\nl$0:\n %i$0 = phi i32 [ 0, %b$0 ], [ %v$0, %l$0 ]\n"
     " %v$0 = add i32 %i$0, 1\n %c$0 = icmp eq i32 %id, %v$0\n br i1 %c$0, label %b$1, label "
     "%l$0\n",
     ""},
    {"early returns", 20000, 3,
     "b$0:\n %v$0 = add i32 %id, $0\n %c$0 = icmp eq i32 %v$0, %n\n"
     " br i1 %c$0, label %e0, label %b$1\n",
     ""},
    {"nested ifs", 8000, 4,
     "b$0:\n %c$0 = icmp eq i32 %id, $0\n br i1 %c$0, label %b$1, label %j$0\n",
     "e$1:\n br label %j$0\nj$0:\n br label %e$0\n"},
    {"nested loops", 2000, 5, "b$0:\n br label %l$0\nl$0:\n br label %b$1\n",
     "e$1:\n %v$0 = add i32 %id, $0\n %c$0 = icmp eq i32 %v$0, %n\n"
     " br i1 %c$0, label %l$0, label %e$0\n"},
    {"irreducible ladder", 4000, 4,
     "b$0:\n %c$0 = icmp eq i32 %id, $0\n br i1 %c$0, label %b$1, label %e$1\n",
     "e$1:\n %d$0 = icmp ult i32 %id, $0\n br i1 %d$0, label %b$0, label %e$0\n"},
});

std::string Write(const Shape& shape, int steps) {
  std::string text =
      "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @f(i32 %n) {\n"
      " %id = call i32 @llvm.amdgcn.workitem.id.x()\n br label %b0\n";
  for (int step = 0; step < steps; ++step) text += absl::Substitute(shape.head, step, step + 1);
  text += absl::StrFormat("b%d:\n br label %%e%d\n", steps, *shape.tail == '\0' ? 0 : steps);
  for (int step = steps; step-- > 0;) text += absl::Substitute(shape.tail, step, step + 1);
  return text + "e0:\n ret void\n}\n";
}

void RunLlvmsAnalysis(llvm::Function& function, const llvm::TargetMachine& machine) {
  const llvm::TargetTransformInfo target = machine.getTargetTransformInfo(function);
  const llvm::DominatorTree dominators(function);
  llvm::CycleInfo cycles;
  cycles.compute(function);
  llvm::UniformityInfo(dominators, cycles, &target).compute();
}

void CompareGrowth() {
  absl::PrintF("%-20s %12s %10s %14s %14s\n", "shape", "instructions", "LLVM ms", "propagation ms",
               "whole input ms");
  for (const Shape& shape : kShapes) {
    for (int divisor : {4, 2, 1}) {
      const auto loaded = Load(Write(shape, shape.largest / divisor / shape.instructions_per_step));
      llvm::Function& function = *loaded->functions.front();
      const AnalyzedIr analyzed(*loaded, function);
      auto best = [](const std::function<void()>& work) {
        double seconds = HUGE_VAL;
        for (int run = 0; run < kRepeats; ++run) seconds = std::min(seconds, Seconds(work));
        return 1000 * seconds;
      };
      absl::PrintF("%-20s %12d %10.1f %14.1f %14.1f\n", shape.name, function.getInstructionCount(),
                   best([&] { RunLlvmsAnalysis(function, *loaded->machine); }),
                   best([&] { const Divergence divergence(analyzed.snapshot.graph()); }), best([&] {
                     llvm::ModuleSlotTracker slots(loaded->module.get(), false);
                     v1::FunctionResult result;
                     const FunctionAnalysis analysis(function, *loaded->machine, slots,
                                                     v1::STAGE_INPUT, result);
                   }));
    }
  }
}

}  // namespace
}  // namespace lanewise

int main(int argc, char** argv) {
  if (argc > 1) return lanewise::CompareWithCodegen({argv + 1, argv + argc});
  lanewise::CompareGrowth();
  return 0;
}
