// Verdicts for each output, inline asm, scalar loads and lane masks.
#include "tests/analysis/fixture.h"

namespace lanewise {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST(PerOutput, SavedMaskOfIfIsUniform) {
  const auto f = Analyze(MachineFunction(R"(
    %lane:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)
    %odd:_(s1) = G_TRUNC %lane
    %taken:_(s1), %saved:_(s64) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.if), %odd(s1))"));
  EXPECT_EQ(Verdict(f, "%taken"), "divergent OPERAND mask");
  EXPECT_EQ(Verdict(f, "%saved"), "uniform ALWAYS_UNIFORM !IF_RESULT");
}

TEST(PerOutput, SavedMaskOfElseIsUniformButItsBranchIsNot) {
  const auto f = Analyze(MachineFunction(R"(
    %lane:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)
    %odd:_(s1) = G_TRUNC %lane
    %taken:_(s1), %saved:_(s64) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.if), %odd(s1)
    %other:_(s1), %rest:_(s64) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.else), %saved(s64)
    G_BRCOND %other(s1), %bb.2
    G_BR %bb.1
  bb.1:
    G_BR %bb.2
  bb.2:)"));
  EXPECT_EQ(Verdict(f, "%rest"), "uniform ALWAYS_UNIFORM !IF_RESULT");
  EXPECT_EQ(BranchVerdict(f, "%bb.0"), "divergent OPERAND");
}

TEST(PerOutput, SavedMaskIsUniformInIrAndAfterSelection) {
  EXPECT_THAT(
      VerdictsOn(AnalyzeCase("divergent_i1_phi.ll", {.stage = v1::STAGE_SELECTED}), "extractvalue"),
      ElementsAre("divergent OPERAND mask", "uniform ALWAYS_UNIFORM"));
  EXPECT_THAT(VerdictsOn(AnalyzeCase("divergent_i1_phi.ll", {.stage = v1::STAGE_MACHINE}), "SI_IF"),
              ElementsAre("uniform ALWAYS_UNIFORM"));
}

TEST(InlineAsm, SgprResultIsUniformWhateverGoesIn) {
  ExpectMarkedVerdicts(Kernel(R"(
      %s = call i32 asm "", "=s,v"(i32 %id)                    ; is uniform ALWAYS_UNIFORM
      %v = call i32 asm "", "=v,s"(i32 %n)                     ; is divergent SOURCE
      ret void)"));
}

TEST(InlineAsm, EachResultHasItsOwnVerdictInMachineIr) {
  for (bool global_isel : {false, true}) {
    const auto f = AnalyzeCase("asm_vgpr_no_input.ll",
                               {.global_isel = global_isel, .stage = v1::STAGE_MACHINE});
    EXPECT_THAT(VerdictsOn(f, "INLINEASM"),
                ElementsAre("uniform ALWAYS_UNIFORM", "divergent SOURCE !MISSED_SOURCE"));
  }
}

TEST(InlineAsm, SgprResultIsDivergentAfterADivergentExit) {
  ExpectMarkedVerdicts(Kernel(R"(
      br label %loop
    loop:
      %both = call { i32, i32 } asm sideeffect "", "=s,=v"()
      %v = extractvalue { i32, i32 } %both, 1
      %stop = icmp eq i32 %v, 0
      br i1 %stop, label %after, label %loop
    after:
      %s = extractvalue { i32, i32 } %both, 0                  ; is divergent TEMPORAL !MISSED_TEMPORAL
      ret void)"));
}

TEST(ScalarLoads, EachHasItsReason) {
  const std::string kernel = "@lds = addrspace(3) global i32 poison\n" + Kernel(R"(
      %scalar = load i32, ptr addrspace(1) %p
      %volatile = load volatile i32, ptr addrspace(1) %p
      %atomic = load atomic i32, ptr addrspace(1) %q monotonic, align 4
      %local = load volatile i32, ptr addrspace(3) @lds
      %most = call i32 @llvm.amdgcn.wave.reduce.umax(i32 %id, i32 0)
      %at = getelementptr i32, ptr addrspace(1) %p, i32 %most
      %missed = load i32, ptr addrspace(1) %at
      call void asm sideeffect "", "v,v,v"(i32 %scalar, i32 %atomic, i32 %missed)
      ret void)");
  for (bool global_isel : {false, true}) {
    const auto f = Analyze(kernel, {.global_isel = global_isel});
    EXPECT_EQ(Outcome(f, "%scalar"), "SCALAR");
    EXPECT_EQ(Outcome(f, "%volatile"), "VOLATILE");
    EXPECT_EQ(Outcome(f, "%atomic"), "ATOMIC");
    EXPECT_EQ(Outcome(f, "%local"), "ADDRESS_SPACE");
    EXPECT_EQ(Outcome(f, "%missed"), "MISSED_UNIFORM");
  }
}

TEST(ScalarLoads, TheClobberIsNamedPastBarriersAndFences) {
  const auto f = Analyze(Kernel(R"(
      %before = load i32, ptr addrspace(1) %p
      store i32 %before, ptr addrspace(1) %q
      fence syncscope("workgroup") release
      call void @llvm.amdgcn.s.barrier()
      %after = load i32, ptr addrspace(1) %p
      call void asm sideeffect "", "v"(i32 %after)
      ret void)"));
  EXPECT_EQ(Outcome(f, "%before"), "SCALAR");
  ASSERT_THAT(Findings(f), ElementsAre("uniform-load-not-scalar %after"));
  EXPECT_EQ(f.findings(0).related().description(), "the store to %q");
}

TEST(ScalarLoads, AreNotLookedForWithoutOptimisation) {
  const auto f = Analyze(Kernel(R"(
      %x = load i32, ptr addrspace(1) %p
      store i32 %x, ptr addrspace(1) %q
      ret void)",
                                "noinline optnone"));
  EXPECT_EQ(Outcome(f, "%x"), "UNOPTIMIZED");
}

TEST(ScalarLoads, MergedLoadsKeepTheirNames) {
  const auto f = Analyze(Kernel(R"(
      store i32 0, ptr addrspace(1) %q
      %x = load i32, ptr addrspace(1) %p, align 8
      %next = getelementptr inbounds i32, ptr addrspace(1) %p, i32 1
      %y = load i32, ptr addrspace(1) %next
      call void asm sideeffect "", "v,v"(i32 %x, i32 %y)
      ret void)"));
  EXPECT_EQ(CountInIsa(f, "global_load_dwordx2"), 1);
  EXPECT_EQ(Outcome(f, "%x"), "CLOBBERED");
  EXPECT_EQ(Outcome(f, "%y"), "CLOBBERED");
  EXPECT_THAT(Findings(f), ElementsAre("uniform-load-not-scalar %x"));
}

TEST(ScalarLoads, ALoadThatIsNarrowedToOneElementIsStillFound) {
  const auto f = Analyze(Kernel(R"(
      %at = getelementptr <4 x i32>, ptr addrspace(1) %p, i32 %id
      %all = load <4 x i32>, ptr addrspace(1) %at
      %one = extractelement <4 x i32> %all, i32 %n
      store i32 %one, ptr addrspace(1) %q
      ret void)"));
  EXPECT_EQ(CountInIsa(f, "global_load_dword "), 1);
  EXPECT_EQ(Outcome(f, "%all"), "DIVERGENT_ADDRESS");
}

TEST(ScalarLoads, SurviveAPassThatReplacesTheFunction) {
  const auto f = Analyze(R"(
    define amdgpu_kernel void @k(ptr addrspace(7) %buffer, ptr addrspace(4) %table) {
      %x = load i32, ptr addrspace(7) %buffer
      %y = load i32, ptr addrspace(4) %table
      call void asm sideeffect "", "v,v"(i32 %x, i32 %y)
      ret void
    })");
  EXPECT_EQ(Outcome(f, "%x"), "ADDRESS_SPACE");
  EXPECT_EQ(Outcome(f, "%y"), "SCALAR");
}

TEST(LaneMasks, CompareOfDivergentValuesIsADivergentMask) {
  ExpectMarkedVerdicts(MachineFunction(R"(
    %low:sreg_64_xexec = V_CMP_LT_U32_e64 %id, 4, implicit $exec      ; is divergent OPERAND mask !LANE_MASK
    %all:sreg_64_xexec = V_CMP_LT_U32_e64 %n, 4, implicit $exec       ; is uniform
    %both:sreg_64_xexec = S_AND_B64 %low, %all, implicit-def $scc     ; is divergent OPERAND mask !LANE_MASK
    %x:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %both, implicit $exec  ; is divergent OPERAND !LANE_MASK
    %y:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %all, implicit $exec   ; is uniform)"));
}

TEST(LaneMasks, ReadAsAnIntegerIsUniform) {
  ExpectMarkedVerdicts(MachineFunction(R"(
    %low:sreg_64 = V_CMP_LT_U32_e64 %id, 4, implicit $exec
    %bits:sreg_64 = S_AND_B64 %low, 15, implicit-def $scc             ; is uniform ALWAYS_UNIFORM
    %ballot:vreg_64 = COPY %low                                       ; is uniform)"));
}

TEST(LaneMasks, AnIntegerUsedAsAMaskIsASource) {
  ExpectMarkedVerdicts(MachineFunction(R"(
    %even:sreg_64_xexec = S_MOV_B64 21                                ; is divergent SOURCE mask !LANE_MASK
    %x:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %even, implicit $exec  ; is divergent OPERAND !LANE_MASK)"));
}

TEST(LaneMasks, AreFollowedThroughVcc) {
  const auto f = Analyze(MachineFunction(R"(
    %zero:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
    V_CMP_LT_U32_e32 4, %id, implicit-def $vcc, implicit $exec
    %x:vgpr_32 = V_CNDMASK_B32_e32 1, %zero, implicit $vcc, implicit $exec)"));
  EXPECT_EQ(Root(f, "%x"), "%id");
}

// A search with two ways out, whose result says which was taken.
const char* const kSearch = R"(
      br label %head
    head:
      %i = phi i32 [ 0, %entry ], [ %next, %latch ]
      %at = getelementptr i32, ptr addrspace(1) %p, i32 %id
      %x = load volatile i32, ptr addrspace(1) %at
      %hit = icmp eq i32 %x, %i
      br i1 %hit, label %done, label %latch
    latch:
      store volatile i32 %i, ptr addrspace(1) %at
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %id
      br i1 %more, label %head, label %done
    done:
      %found = phi i1 [ true, %head ], [ false, %latch ]
      %result = select i1 %found, i32 5, i32 9
      store i32 %result, ptr addrspace(1) %at
      ret void)";

TEST(LaneMasks, AreMergedInFlowBlocksAndAtLoopExitsInBothWaveSizes) {
  for (const std::string bits : {"32", "64"}) {
    for (bool global_isel : {false, true}) {
      SCOPED_TRACE("wave" + bits + (global_isel ? " GlobalISel" : ""));
      const auto f = Analyze(Kernel(kSearch), {.gpu = "gfx1030",
                                               .global_isel = global_isel,
                                               .stage = v1::STAGE_MACHINE,
                                               .features = "+wavefrontsize" + bits});
      std::vector<int> kinds;
      for (const v1::LaneMaskMerge& merge : f.lane_mask_merges()) kinds.push_back(merge.kind());
      EXPECT_THAT(kinds, Contains(v1::LaneMaskMerge::KIND_FLOW_BLOCK));
      EXPECT_THAT(kinds, Contains(v1::LaneMaskMerge::KIND_LOOP_EXIT));
      EXPECT_THAT(VerdictsOn(f, "S_OR_B" + bits), Contains("divergent OPERAND mask !LANE_MASK"));
      EXPECT_THAT(VerdictsOn(f, "V_CNDMASK"), ElementsAre(StartsWith("divergent")));
      size_t bitwise = 0;
      for (const char* opcode :
           {"= S_AND_B", "= S_ANDN2_B", "= S_OR_B", "= S_ORN2_B", "= S_XOR_B"}) {
        bitwise += VerdictsOn(f, opcode + bits).size();
      }
      EXPECT_EQ(f.metrics().lane_mask_instructions(), bitwise);
      EXPECT_THAT(Findings(f), IsEmpty());
    }
  }
}

}  // namespace
}  // namespace lanewise
