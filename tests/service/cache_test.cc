// The cache by function: what it reuses, and that what it reuses is right.

#include <gmock/gmock.h>
#include <google/protobuf/util/message_differencer.h>

#include <random>

#include "absl/strings/str_replace.h"
#include "tests/support/embedded.h"

namespace lanewise {
namespace {

using ::testing::HasSubstr;

// Each $name$ is a knob, whose first setting gives the plain module.
constexpr char kModule[] = R"(
target triple = "amdgcn-amd-amdhsa"
$module_asm$
@table = $table_kind$ [4 x i32] [i32 1, i32 $table_entry$, i32 3, i32 4], align $table_align$
@lds = internal addrspace(3) global [$lds_size$ x i32] poison, align 4
@other_lds = internal addrspace(3) global [16 x i32] poison, align 4
@dynamic = external addrspace(3) global [0 x i32]
$alias$

declare void @external(ptr addrspace(1))

define $leaf_linkage$ i32 @leaf(i32 %x) $leaf_attributes$ norecurse {
  %y = mul $leaf_flags$ i32 %x, $leaf_constant$
  call void asm sideeffect "; work", "$leaf_clobber$"()
  $leaf_extra$
  ret i32 %y
}

define i32 @middle(i32 %x) {
  %y = $tail$ call i32 @leaf(i32 %x)
  %z = xor i32 %y, %x
  ret i32 %z
}

define amdgpu_kernel void @calls(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %v = call i32 @$callee$(i32 %lane)
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @looks_up(ptr addrspace(1) %out, ptr addrspace(1) $noalias$ %in) !dbg !4 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !6
  $debug_record$
  %entry_value = load i32, ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @table, i32 1)
  store i32 0, ptr addrspace(1) %out, !dbg !7
  %$name$ = load $volatile$ i32, ptr addrspace(1) %in, align $align$, !dbg !$place$ $load_metadata$
  %low = icmp $predicate$ i32 %lane, %entry_value
  br i1 %low, label %then, label %done $weights$
then:
  %a = add i32 %lane, %$name$
  %b = mul i32 %lane, %a
  %c = xor i32 %lane, %b
  fence $scope$ release
  store i32 %c, ptr addrspace(1) %out
  br label %done
done:
  ret void
  $use_order$
}

define amdgpu_kernel void @shares(ptr addrspace(1) %out, float %f) $kernel_attributes$ {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(3) @lds, i32 %lane
  store volatile i32 %lane, ptr addrspace(3) %at
  store volatile i32 %lane, ptr addrspace(3) @other_lds
  store volatile i32 %lane, ptr addrspace(3) @dynamic
  %g = fmul $fast$ float %f, %f
  %h = fadd $fast$ float %g, %f
  %v = insertelement <2 x float> zeroinitializer, float %h, i32 0
  %w = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 $mask$, i32 1>
  store <2 x float> %w, ptr addrspace(1) %out
  switch i32 %lane, label %done [ i32 $case$, label %more ]
more:
  $kernel_extra$
  br label %done
done:
  ret void
}

define void @bystander() {
  call void asm sideeffect "", "~{v$bystander_register$}"()
  ret void
}

!llvm.module.flags = !{!0, !1}
!llvm.dbg.cu = !{!2}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !{i32 1, !"amdhsa_code_object_version", i32 $code_object$}
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !3, emissionKind: $emission$)
!3 = !DIFile(filename: "$file$", directory: "/src")
!4 = distinct !DISubprogram(name: "looks_up", file: !3, line: $line$0, type: !5, unit: !2,
                            spFlags: DISPFlagDefinition)
!5 = !DISubroutineType(types: !{})
!6 = !DILocation(line: $line$1, column: 3, scope: !4)
!7 = !DILocation(line: $line$2, column: 5, scope: !4)
!8 = !DILocation(line: $line$3, column: 7, scope: !4)
!9 = !DILocalVariable(name: "lane", scope: !4, file: !3, line: $line$1, type: !10)
!10 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
)";

const std::map<std::string, std::vector<std::string>>& Knobs() {
  static const std::map<std::string, std::vector<std::string>> knobs = {
      // Bodies and callees.
      {"leaf_constant", {"7", "8", "1000"}},
      {"leaf_flags", {"", "nuw nsw"}},
      {"leaf_clobber", {"~{v10}", "~{v45}", "~{s40}"}},
      {"leaf_extra",
       {"", "store volatile i32 1, ptr addrspace(3) @other_lds", "%r = call i32 @middle(i32 %y)"}},
      {"callee", {"leaf", "middle"}},
      {"tail", {"", "tail"}},
      {"name", {"loaded", "renamed"}},
      {"volatile", {"", "volatile"}},
      {"align", {"4", "2"}},
      {"predicate", {"ult", "sgt"}},
      {"scope", {"", "syncscope(\"workgroup\")", "syncscope(\"agent\")"}},
      {"fast", {"", "contract"}},
      {"mask", {"0", "1"}},
      {"case", {"3", "5"}},
      {"kernel_extra",
       {"", "call void @external(ptr addrspace(1) %out)",
        "%p = load ptr, ptr addrspace(1) %out\n  call void %p()",
        "store ptr @leaf, ptr addrspace(1) %out"}},
      {"bystander_register", {"3", "200"}},
      // Attributes.
      {"leaf_linkage", {"internal", "", "weak"}},
      {"leaf_attributes", {"noinline", "alwaysinline", "noinline \"amdgpu-no-workitem-id-x\""}},
      {"noalias", {"", "noalias"}},
      {"kernel_attributes",
       {"", R"("amdgpu-flat-work-group-size"="64,64")", R"("no-nans-fp-math"="true")",
        R"("target-features"="-xnack")"}},
      // Globals.
      {"table_entry", {"2", "77"}},
      {"table_kind", {"internal addrspace(4) constant", "weak addrspace(4) global"}},
      {"table_align", {"4", "1"}},
      {"lds_size", {"64", "9000"}},
      {"alias", {"", "@other_name = alias i32 (i32), ptr @middle"}},
      {"module_asm", {"", "module asm \"; hello\""}},
      // Metadata, use-list order and debug information.
      {"load_metadata", {"", ", !invariant.load !{}", ", !range !{i32 0, i32 9}"}},
      {"weights", {"", ", !prof !{!\"branch_weights\", i32 1, i32 9000}"}},
      {"code_object", {"600", "400"}},
      {"use_order", {"", "uselistorder i32 %lane, { 3, 2, 1, 0 }"}},
      {"debug_record", {"", "#dbg_value(i32 %lane, !9, !DIExpression(), !6)"}},
      {"emission", {"FullDebug", "LineTablesOnly", "NoDebug"}},
      {"place", {"8", "7"}},
      {"line", {"1", "52"}},
      {"file", {"a.cl", "moved/a.cl"}},
  };
  return knobs;
}

std::string Module(const std::map<std::string, std::string>& changes = {}) {
  std::map<std::string, std::string> settings;
  for (const auto& [knob, choices] : Knobs()) {
    settings["$" + knob + "$"] = changes.contains(knob) ? changes.at(knob) : choices.front();
  }
  return absl::StrReplaceAll(kModule, settings);
}

// The functions that are compiled when `changes` are made to a module that the cache has.
uint32_t Recompiled(const std::map<std::string, std::string>& changes) {
  const EmbeddedService service;
  EXPECT_EQ(service.AnalyzeToReport(Module(), ForGpu("gfx90a")).work().compiled_functions(), 6U);
  const v1::Report report = service.AnalyzeToReport(Module(changes), ForGpu("gfx90a"));
  EXPECT_FALSE(report.modules(0).has_error()) << report.modules(0).error().message();
  EXPECT_EQ(report.work().compiled_functions() + report.work().reused_functions(), 6U);
  return report.work().compiled_functions();
}

TEST(Cache, AnUnchangedModuleCompilesNothing) { EXPECT_EQ(Recompiled({}), 0U); }

TEST(Cache, AnEditCompilesOnlyItsKernel) { EXPECT_EQ(Recompiled({{"case", "5"}}), 1U); }

TEST(Cache, AnEditOfACalleeCompilesItsCallers) {
  EXPECT_EQ(Recompiled({{"leaf_constant", "8"}}), 3U);
}

TEST(Cache, AnEditOfATableCompilesItsUsers) { EXPECT_EQ(Recompiled({{"table_entry", "77"}}), 1U); }

TEST(Cache, MovedLinesCompileNothingAndAreReported) {
  const EmbeddedService service;
  // A call to undefined code makes a kernel depend on the whole module.
  const std::string call = "call void @external(ptr addrspace(1) %out)";
  service.Analyze(Module({{"kernel_extra", call}}), ForGpu("gfx90a"));
  const v1::Report report = service.AnalyzeToReport(
      Module({{"kernel_extra", call}, {"line", "52"}, {"file", "b.cl"}}), ForGpu("gfx90a"));
  EXPECT_EQ(report.work().compiled_functions(), 0U);
  const v1::FunctionResult& function = FunctionNamed(report.modules(0), "looks_up");
  EXPECT_EQ(function.location().line(), 520U);
  const v1::Value& lane = function.values(2);
  ASSERT_EQ(lane.name(), "%lane");
  EXPECT_EQ(lane.location().file(), "b.cl");
  EXPECT_EQ(lane.location().line(), 521U);
  EXPECT_EQ(lane.location().site(), 0U);
}

TEST(Cache, ACallToUndefinedCodeFollowsAnUnrelatedFunction) {
  const EmbeddedService service;
  auto vgprs = [&](const char* bystander) {
    const std::string ir = Module({{"kernel_extra", "call void @external(ptr addrspace(1) %out)"},
                                   {"bystander_register", bystander}});
    return FunctionNamed(service.Analyze(ir, ForGpu("gfx900")), "shares").metrics().vgprs();
  };
  EXPECT_LT(vgprs("3"), 64U);
  EXPECT_EQ(vgprs("200"), 201U);
}

TEST(Cache, ProjectsShareNothing) {
  const EmbeddedService service;
  const Input input = Input::FromBytes("a.ll", Module(), ForGpu("gfx90a"));
  for (const char* project : {"one", "two"}) {
    EXPECT_EQ(
        service.client().Analyze({&input, 1}, {.project = project})->work().compiled_functions(),
        6U);
  }
}

TEST(Cache, IdenticalWorkInFlightIsDoneOnce) {
  const EmbeddedService service;
  // The third differs in its bytes, and in one function.
  const std::vector<Input> inputs = {
      Input::FromBytes("a.ll", Module(), ForGpu("gfx90a")),
      Input::FromBytes("b.ll", Module(), ForGpu("gfx90a")),
      Input::FromBytes("c.ll", Module({{"case", "5"}}), ForGpu("gfx90a"))};
  const absl::StatusOr<v1::Report> report = service.client().Analyze(inputs);
  ASSERT_TRUE(report.ok());
  EXPECT_EQ(report->work().compiled_functions(), 7U);
  EXPECT_EQ(report->work().reused_functions(), 11U);
  EXPECT_THAT(FunctionNamed(report->modules(1), "calls").isa(), HasSubstr("s_swappc_b64"));
}

void TurnOption(std::mt19937& random, v1::Options& options) {
  switch (random() % 6) {
    case 0:
      return options.set_mcpu(options.mcpu() == "gfx90a" ? "gfx900" : "gfx90a");
    case 1:
      return options.set_opt_level(random() % 4);
    case 2:
      return options.set_global_isel(!options.global_isel());
    case 3:
      return options.set_dynamic_lds_bytes(random() % 3 * 9000);
    case 4:
      return options.set_stage(static_cast<v1::Stage>(1 + (random() % 3)));
    default:
      if (options.llc_options().empty()) return options.add_llc_options("-fp-contract=fast");
      return options.clear_llc_options();
  }
}

// A new project has an empty cache, and with one engine the module is compiled in one piece.
void ExpectCachedEqualsFresh(const EmbeddedService& service, const std::string& ir,
                             const v1::Options& options, uint32_t& reused) {
  static int projects = 0;
  const Input input = Input::FromBytes("test.ll", ir, options);
  const v1::Report cached = service.AnalyzeToReport(ir, options);
  const absl::StatusOr<v1::Report> fresh =
      service.client().Analyze({&input, 1}, {.project = std::to_string(++projects)});
  ASSERT_TRUE(fresh.ok());
  ASSERT_EQ(fresh->work().compiled_functions(), 6U) << fresh->modules(0).error().message();
  reused += cached.work().reused_functions();
  std::string differences;
  google::protobuf::util::MessageDifferencer differ;
  differ.ReportDifferencesToString(&differences);
  EXPECT_TRUE(differ.Compare(fresh->modules(0), cached.modules(0)))
      << differences.substr(0, 2000) << options.DebugString() << ir;
}

void OneEngine(ServerOptions& options) { options.engines = 1; }

TEST(CacheProperty, EachSingleChangeGivesTheFreshResult) {
  const EmbeddedService service(OneEngine);
  service.Analyze(Module(), ForGpu("gfx90a"));
  uint32_t reused = 0;
  for (const auto& [knob, choices] : Knobs()) {
    for (size_t i = 1; i < choices.size(); ++i) {
      SCOPED_TRACE(knob + " = " + choices[i]);
      ExpectCachedEqualsFresh(service, Module({{knob, choices[i]}}), ForGpu("gfx90a"), reused);
    }
  }
  EXPECT_GT(reused, 3 * Knobs().size());
}

// LANEWISE_CACHE_STEPS makes the walk longer, and --gtest_random_seed takes another.
TEST(CacheProperty, ARandomWalkOfChangesGivesTheFreshResult) {
  const char* asked = std::getenv("LANEWISE_CACHE_STEPS");
  const int steps = asked != nullptr ? std::stoi(asked) : 120;
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  const EmbeddedService service(OneEngine);
  std::map<std::string, std::string> changes;
  v1::Options options = ForGpu("gfx90a");
  uint32_t reused = 0;
  for (int step = 0; step < steps && !HasFailure(); ++step) {
    if (step % 15 == 0) changes.clear();  // Most walks end in a module that cannot be split.
    if (random() % 10 == 0) {
      TurnOption(random, options);
    } else {
      const auto& [knob, choices] = *std::next(Knobs().begin(), random() % Knobs().size());
      changes[knob] = choices[random() % choices.size()];
    }
    ExpectCachedEqualsFresh(service, Module(changes), options, reused);
  }
  EXPECT_GT(reused, static_cast<uint32_t>(steps));
}

}  // namespace
}  // namespace lanewise
