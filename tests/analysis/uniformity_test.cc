// Verdicts and causes. "; is" marks what is expected, in the words of Verdict() in fixture.h.
#include "tests/analysis/fixture.h"

namespace lanewise {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Joins, PhiIsDivergentOnlyIfThePathsBringDifferentValues) {
  ExpectMarkedVerdicts(Kernel(R"(
      br i1 %c, label %split, label %join
    split:
      %low = icmp ult i32 %id, 4                                        ; is divergent OPERAND mask
      br i1 %low, label %then, label %join
    then:
      br label %join
    join:
      %differs = phi i32 [ 0, %entry ], [ 0, %split ], [ 1, %then ]     ; is divergent JOIN
      %same = phi i32 [ 0, %entry ], [ %n, %split ], [ %n, %then ]      ; is uniform SAME_INCOMING !SAME_INCOMING
      %partly = phi i32 [ %n, %entry ], [ poison, %split ], [ %n, %then ] ; is uniform SAME_INCOMING
      ret void)"));
}

TEST(Joins, LanesThatGoRoundByDifferentLatchesMeetAtTheHeader) {
  ExpectMarkedVerdicts(Kernel(R"(
      br label %head
    head:
      %i = phi i32 [ 0, %entry ], [ %next, %head ], [ %next, %latch ]   ; is uniform SAME_INCOMING !SAME_INCOMING
      %last = phi i32 [ poison, %entry ], [ %last, %head ], [ %i, %latch ] ; is divergent JOIN
      %next = add i32 %i, 1
      %skip = icmp eq i32 %i, %id
      br i1 %skip, label %head, label %latch
    latch:
      br i1 %c, label %head, label %done
    done:
      ret void)"));
}

TEST(Temporal, OnlyWhatChangesInTheCycleIsDivergentAfterIt) {
  ExpectMarkedVerdicts(Kernel(R"(
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = add i32 %i, 1                                    ; is uniform INSIDE_CYCLE
      %square = mul i32 %n, %n
      %fixed = call i32 @llvm.umin.i32(i32 %square, i32 9)
      %loaded = load i32, ptr addrspace(1) %p
      %first = call i32 @llvm.amdgcn.readfirstlane(i32 %id)
      %stop = icmp ugt i32 %next, %id
      br i1 %stop, label %after, label %loop
    after:
      %closed = phi i32 [ %fixed, %loop ]                      ; is uniform INVARIANT !INVARIANT
      %then = add i32 %closed, 1                               ; is uniform !INVARIANT
      %count = add i32 %next, 1                                ; is divergent TEMPORAL
      %reloaded = add i32 %loaded, 1                           ; is divergent TEMPORAL
      %company = add i32 %first, 1                             ; is divergent TEMPORAL
      ret void)"));
}

TEST(Temporal, ReachesAUseInTheCycleThatFollows) {
  ExpectMarkedVerdicts(Kernel(R"(
      br label %outer
    outer:
      %i = phi i32 [ 0, %entry ], [ %next, %inner ]
      %next = add i32 %i, 1
      br label %inner
    inner:
      br i1 %c, label %body, label %outer
    body:
      %hit = icmp eq i32 %i, %id
      br i1 %hit, label %sibling, label %inner
    sibling:
      %use = add i32 %i, 7                                     ; is divergent TEMPORAL !MISSED_TEMPORAL
      br i1 %c, label %sibling, label %done
    done:
      ret void)"));
}

TEST(Irreducible, AWaveResultIsUniformOnlyInItsOwnBlock) {
  ExpectMarkedVerdicts(Kernel(R"(
      %low = icmp ult i32 %id, 4
      br i1 %low, label %ping, label %pong
    ping:
      %plain = add i32 %n, 1                                   ; is divergent IRREDUCIBLE
      br label %pong
    pong:
      %first = call i32 @llvm.amdgcn.readfirstlane(i32 %id)    ; is uniform ALWAYS_UNIFORM
      br i1 %c, label %ping, label %done
    done:
      %later = add i32 %first, 1                               ; is divergent TEMPORAL !MISSED_TEMPORAL
      ret void)"));
}

TEST(Sources, IncludeTheLaneOperationsThatLlvmMisses) {
  ExpectMarkedVerdicts(Kernel(R"(
      %a = call i32 @llvm.amdgcn.set.inactive(i32 %n, i32 0)   ; is divergent SOURCE !MISSED_SOURCE
      %b = call i32 @llvm.amdgcn.ds.permute(i32 0, i32 %n)     ; is divergent SOURCE !MISSED_SOURCE
      %old = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic ; is divergent SOURCE
      ret void)"));
}

TEST(Sources, IncludeAnIntrinsicThatLlvmDoesNotKnow) {
  ExpectMarkedVerdicts("declare i32 @llvm.amdgcn.novel(i32)\n" + Kernel(R"(
      %x = call i32 @llvm.amdgcn.novel(i32 %n)                 ; is divergent SOURCE !MISSED_SOURCE
      ret void)"));
}

TEST(Sources, AreNoneInAWorkgroupOfOneLane) {
  const std::string kernel = Kernel(R"(
      %old = atomicrmw add ptr addrspace(1) %p, i32 %id monotonic ; is uniform
      ret void)",
                                    R"("amdgpu-flat-work-group-size"="1,1")");
  ExpectMarkedVerdicts(kernel);
}

TEST(RootCauses, AreRankedByWhatTheyReach) {
  const auto f = Analyze(Kernel(R"(
      %row = call i32 @llvm.amdgcn.workitem.id.y()
      %at = getelementptr i32, ptr addrspace(1) %p, i32 %row
      %x = load i32, ptr addrspace(1) %at
      %zero = icmp eq i32 %x, 0
      br i1 %zero, label %then, label %done
    then:
      br label %done
    done:
      ret void)"));
  ASSERT_EQ(f.root_causes_size(), 2);
  const v1::RootCause& first = f.root_causes(0);
  EXPECT_EQ(first.source().description(), "llvm.amdgcn.workitem.id.y");
  EXPECT_THAT(std::vector({first.values(), first.branches(), first.loads()}), ElementsAre(4, 1, 1));
  EXPECT_EQ(f.root_causes(1).source().name(), "%id");
}

TEST(Listing, HasNoNumbersThatDependOnTheModule) {
  const auto f = Analyze(R"(
    %0 = type { i32, i32 }
    @0 = addrspace(1) global i32 0
    define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %0) {
      %2 = load i32, ptr addrspace(1) @0, !invariant.load !0
      %"a, !b #1" = call i32 asm "; !0 @1", "=v"() nounwind
      %field = getelementptr %0, ptr addrspace(1) %p, i32 %0, i32 1
      switch i32 %2, label %3 [ i32 1, label %4 ], !unpredictable !0
    3:
      ret void
    4:
      ret void
    }
    !0 = !{})");
  std::vector<std::string> texts;
  for (const v1::Value& value : f.values()) texts.push_back(value.text());
  EXPECT_THAT(texts, ElementsAre("ptr addrspace(1) %p", "i32 %0",
                                 "%2 = load i32, ptr addrspace(1) @<unnamed>, align 4",
                                 R"(%"a, !b #1" = call i32 asm "; !0 @1", "=v"())",
                                 "%field = getelementptr %p, %0, 1"));
  EXPECT_EQ(f.branches(0).name(), "%1");
  EXPECT_EQ(f.branches(0).text(), "switch i32 %2, label %3 [ i32 1, label %4 ]");
}

TEST(Stages, AreAllCountedAndOneIsListed) {
  for (bool global_isel : {false, true}) {
    for (v1::Stage stage : {v1::STAGE_INPUT, v1::STAGE_SELECTED, v1::STAGE_MACHINE}) {
      const auto f =
          AnalyzeCase("divergent_i1_phi.ll", {.global_isel = global_isel, .stage = stage});
      ASSERT_EQ(f.stages_size(), 3);
      EXPECT_EQ(f.listed_stage(), stage);
      EXPECT_EQ(f.stages(stage - 1).values(), f.values_size());
      EXPECT_EQ(f.stages(stage - 1).divergent_branches(), 1);
    }
  }
}

TEST(Stages, ALoopsBranchLeadsBackToItsConditionAfterStructurizing) {
  EXPECT_EQ(Root(AnalyzeCase("temporal_divergence.ll", {.stage = v1::STAGE_SELECTED}), "%twice"),
            "%lane");
}

TEST(MachineIr, AVgprMayHoldAUniformValue) {
  ExpectMarkedVerdicts(MachineFunction(R"(
    %copy:vgpr_32 = COPY %n                                      ; is uniform
    %sum:vgpr_32 = V_ADD_U32_e32 %copy, %copy, implicit $exec    ; is uniform !VGPR_OPERAND
    %mixed:vgpr_32 = V_ADD_U32_e32 %sum, %id, implicit $exec     ; is divergent OPERAND
    %shifted:vgpr_32 = V_MOV_B32_dpp %copy, %sum, 273, 15, 15, 0, implicit $exec ; is divergent SOURCE)"));
}

TEST(MachineIr, LoadThatAddsTheLaneNumberIsDivergent) {
  ExpectMarkedVerdicts(MachineFunction(R"(
    $m0 = S_MOV_B32 0
    %x:vgpr_32 = DS_READ_ADDTID_B32 0, 0, implicit $m0, implicit $exec ; is divergent SOURCE !MISSED_SOURCE)"));
}

TEST(MachineIr, BufferLoadIsNotAFlatLoad) {
  ExpectMarkedVerdicts(MachineFunction(R"(
    %buffer:sgpr_128 = IMPLICIT_DEF
    %x:vgpr_32 = BUFFER_LOAD_DWORD_OFFSET %buffer, %n, 0, 0, 0, implicit $exec :: (load (s32)) ; is uniform)"));
}

TEST(MachineIr, WholeWaveSetupIsDivergent) {
  ExpectMarkedVerdicts(MachineFunction(R"(
    %on:_(s1) = G_AMDGPU_WHOLE_WAVE_FUNC_SETUP                   ; is divergent SOURCE mask !MISSED_SOURCE)"));
}

TEST(MachineIr, IsRefusedOutOfSsaForm) {
  EXPECT_THAT(Analyze(MachineFunction("\n    %id:vgpr_32 = COPY %n")).error().message(),
              HasSubstr("SSA form"));
}

}  // namespace
}  // namespace lanewise
