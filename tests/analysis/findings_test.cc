#include "tests/analysis/fixture.h"

namespace lanewise {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

TEST(Barriers, AreSafeAfterTheJoin) {
  EXPECT_THAT(Findings(Analyze(Kernel(R"(
      %low = icmp ult i32 %id, 4
      br i1 %low, label %then, label %join
    then:
      %bad = icmp eq i32 %id, %n
      br i1 %bad, label %fail, label %join
    fail:
      call void @llvm.trap()
      unreachable
    join:
      call void @llvm.amdgcn.s.barrier()
      ret void)"))),
              IsEmpty());
}

TEST(Barriers, AreDivergentAfterSomeLanesReturn) {
  EXPECT_THAT(Findings(Analyze(Kernel(R"(
      %outside = icmp uge i32 %id, %n
      br i1 %outside, label %leave, label %work
    leave:
      ret void
    work:
      br label %sync
    sync:
      call void @llvm.amdgcn.s.barrier()
      ret void)"))),
              ElementsAre("divergent-barrier %outside"));
}

TEST(Barriers, AreDivergentInALoopThatLanesLeaveApartEvenThroughACall) {
  const auto f = Analyze(R"(
    define void @sync() convergent noinline {
      call void @llvm.amdgcn.s.barrier()
      ret void
    })" + Kernel(R"(
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      call void @sync()
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %id
      br i1 %more, label %loop, label %done
    done:
      call void @sync()
      ret void)"));
  ASSERT_THAT(Findings(f), ElementsAre("divergent-barrier %more"));
  EXPECT_THAT(f.findings(0).message(), HasSubstr("@sync"));
}

TEST(ScalarOperands, AreCheckedInIntrinsicsAndTiedOperands) {
  const auto f = Analyze(Kernel(R"(
      %lane = and i32 %id, 3
      %read = call i32 @llvm.amdgcn.readlane(i32 %id, i32 %lane)
      %fine = call i32 @llvm.amdgcn.readlane(i32 %id, i32 %n)
      %twice = shl i32 %id, 1
      %tied = call i32 asm sideeffect "", "=s,0,v,v"(i32 %twice, i32 %read, i32 %fine)
      %mask = icmp eq i32 %id, 0
      call void asm sideeffect "", "s"(i1 %mask)
      ret void)"));
  EXPECT_THAT(Findings(f),
              ElementsAre("divergent-scalar-operand %lane", "divergent-scalar-operand %twice"));
}

TEST(Waterfalls, NameTheDescriptorAndItsSourceUnderBothSelectors) {
  const std::string kernel = Kernel(R"(
      %shared = load <4 x i32>, ptr addrspace(1) %q
      %at = getelementptr <4 x i32>, ptr addrspace(1) %p, i32 %id
      %own = load <4 x i32>, ptr addrspace(1) %at
      %x = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %shared, i32 %id, i32 0, i32 0)
      %y = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %own, i32 %x, i32 0, i32 0)
      store i32 %y, ptr addrspace(1) %p
      ret void)");
  for (bool global_isel : {false, true}) {
    const auto f = Analyze(kernel, {.global_isel = global_isel});
    ASSERT_THAT(Findings(f), ElementsAre("waterfall-loop %own"));
    EXPECT_EQ(f.findings(0).source().description(), "llvm.amdgcn.workitem.id.x");
    EXPECT_EQ(f.findings(0).related().name(), "%y");
    EXPECT_EQ(f.metrics().waterfall_loops(), 1);
  }
}

TEST(Waterfalls, IncludeIndirectCallsAndRegisterIndices) {
  const auto f = Analyze(R"(
    define i32 @f(ptr %callee, <32 x i32> %table, ptr addrspace(1) inreg %p) {
      %index = load i32, ptr addrspace(1) %p
      %x = extractelement <32 x i32> %table, i32 %index
      %y = call i32 %callee(i32 %x)
      ret i32 %y
    })");
  EXPECT_THAT(Findings(f), Contains("waterfall-loop %callee"));
  EXPECT_THAT(Findings(f), Contains("waterfall-loop %index"));
  EXPECT_EQ(f.metrics().waterfall_loops(), 2);
}

TEST(Waterfalls, NestForAnImageAndItsSampler) {
  const auto f = Analyze(R"(
    define float @f(<8 x i32> %image, <4 x i32> %sampler, float %s) {
      %x = call float @llvm.amdgcn.image.sample.lz.1d.f32.f32(i32 1, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
      ret float %x
    })");
  EXPECT_THAT(Findings(f),
              UnorderedElementsAre("waterfall-loop %image", "waterfall-loop %sampler"));
}

TEST(SelectorFallback, IsReportedWithThePassThatFailed) {
  With with = {
      .global_isel = true, .llc_option = "-global-isel-abort=2", .function = "group_entry"};
  const auto f = AnalyzeCase("irreducible.ll", with);
  ASSERT_THAT(Findings(f), ElementsAre("selector-fallback @group_entry"));
  EXPECT_THAT(f.findings(0).message(), HasSubstr("instruction-select"));
  EXPECT_EQ(f.metrics().selector_fallbacks(), 1);
  EXPECT_EQ(f.stages_size(), 3);
  with.function = "lane_entry";
  EXPECT_THAT(Findings(AnalyzeCase("irreducible.ll", with)), IsEmpty());
}

TEST(Order, PutsHazardsFirstAndThenDeeperLoops) {
  const auto f = Analyze(Kernel(R"(
      %top = load volatile i32, ptr addrspace(1) %p
      br label %outer
    outer:
      %middle = load volatile i32, ptr addrspace(1) %p
      br label %inner
    inner:
      %deep = load volatile i32, ptr addrspace(1) %p
      switch i32 %deep, label %done [ i32 0, label %inner  i32 1, label %outer ]
    done:
      call void asm sideeffect "", "s"(i32 %id)
      ret void)"));
  EXPECT_THAT(Findings(f),
              ElementsAre("divergent-scalar-operand %id", "uniform-load-not-scalar %deep",
                          "uniform-load-not-scalar %middle", "uniform-load-not-scalar %top"));
}

}  // namespace
}  // namespace lanewise
