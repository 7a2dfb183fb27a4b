// The answers in the headers of tests/cases, file by file.
#include "tests/analysis/fixture.h"

namespace lanewise {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

const With kGlobalIsel = {.global_isel = true};
const With kNewRegisterBanks = {.global_isel = true, .llc_option = "-new-reg-bank-select"};

TEST(Cases, AsmMixedOutputs) {
  const auto f = AnalyzeCase("asm_mixed_outputs.ll");
  EXPECT_EQ(Verdict(f, "%both"), "divergent SOURCE");
  EXPECT_EQ(Verdict(f, "%v"), "divergent OPERAND");
  EXPECT_EQ(Verdict(f, "%s"), "uniform ALWAYS_UNIFORM");
  EXPECT_EQ(Outcome(f, "%via_s"), "SCALAR");
  EXPECT_EQ(Outcome(f, "%via_v"), "DIVERGENT_ADDRESS");
  EXPECT_THAT(
      VerdictsOn(AnalyzeCase("asm_mixed_outputs.ll", {.stage = v1::STAGE_MACHINE}), "INLINEASM"),
      ElementsAre("uniform ALWAYS_UNIFORM", "divergent SOURCE"));
}

TEST(Cases, AsmSgprInputDivergent) {
  const auto f = AnalyzeCase("asm_sgpr_input_divergent.ll");
  EXPECT_THAT(Findings(f), ElementsAre("divergent-scalar-operand %lane"));
  EXPECT_THAT(f.isa(), HasSubstr("s_brev_b32 s2, v0"));
}

TEST(Cases, AsmVgprNoInput) {
  const auto f = AnalyzeCase("asm_vgpr_no_input.ll");
  EXPECT_EQ(Verdict(f, "%s"), "uniform ALWAYS_UNIFORM");
  EXPECT_EQ(Root(f, "%v"), "%both");
  EXPECT_EQ(Outcome(f, "%x"), "DIVERGENT_ADDRESS");
  EXPECT_THAT(Findings(f), ElementsAre(StartsWith("unsafe-uniform")));
  EXPECT_THAT(AnalyzeCase("asm_vgpr_no_input.ll", kNewRegisterBanks).error().message(),
              HasSubstr("illegal VGPR to SGPR copy"));
}

TEST(Cases, BarrierDivergent) {
  const auto by_lane = AnalyzeCase("barrier_divergent.ll", {.function = "by_lane"});
  ASSERT_THAT(Findings(by_lane), ElementsAre("divergent-barrier %go"));
  EXPECT_EQ(by_lane.findings(0).source().name(), "%id");
  EXPECT_EQ(by_lane.metrics().divergent_barriers(), 1);
  EXPECT_THAT(Findings(AnalyzeCase("barrier_divergent.ll", {.function = "by_group"})), IsEmpty());
  const auto by_wave = AnalyzeCase("barrier_divergent.ll", {.function = "by_wave"});
  EXPECT_EQ(BranchVerdict(by_wave, "%entry"), "uniform");
  EXPECT_THAT(Findings(by_wave), ElementsAre("wave-dependent-barrier %go"));
}

TEST(Cases, DivergentI1Phi) {
  const auto f = AnalyzeCase("divergent_i1_phi.ll");
  EXPECT_EQ(Verdict(f, "%first"), "uniform");
  EXPECT_EQ(Verdict(f, "%second"), "uniform");
  EXPECT_EQ(Verdict(f, "%flag"), "divergent JOIN mask");
  EXPECT_EQ(Root(f, "%flag"), "%lane");
  ASSERT_EQ(f.lane_mask_merges_size(), 1);
  EXPECT_EQ(f.lane_mask_merges(0).value().name(), "%flag");
  EXPECT_EQ(f.metrics().lane_mask_instructions(), 3);
  for (const char* instruction : {"s_andn2_b64", "s_and_b64", "s_or_b64", "v_cndmask_b32"}) {
    EXPECT_THAT(f.isa(), HasSubstr(instruction));
  }
}

TEST(Cases, IllegalVgprToSgpr) {
  const auto f = AnalyzeCase("illegal_vgpr_to_sgpr.ll");
  EXPECT_THAT(f.error().message(), HasSubstr("illegal VGPR to SGPR copy"));
  EXPECT_THAT(Findings(f), ElementsAre("divergent-scalar-operand %lane"));
}

TEST(Cases, Irreducible) {
  const auto f = AnalyzeCase("irreducible.ll", {.function = "lane_entry"});
  for (const char* value : {"%a", "%a1", "%b", "%b1", "%again"}) {
    EXPECT_THAT(Verdict(f, value), StartsWith("divergent IRREDUCIBLE"));
    EXPECT_EQ(Root(f, value), "%id");
  }
  EXPECT_THAT(VerdictsOn(AnalyzeCase("irreducible.ll", {.function = "group_entry"}), "%"),
              Each(StartsWith("uniform")));
  EXPECT_THAT(AnalyzeCase("irreducible.ll", kGlobalIsel).error().message(), HasSubstr("G_PHI"));
}

TEST(Cases, Llvm22Missed) {
  const auto reduction = AnalyzeCase("llvm22_missed.ll", {.function = "wave_maximum"});
  EXPECT_EQ(Verdict(reduction, "%missed"), "uniform ALWAYS_UNIFORM !WAVE_REDUCTION");
  EXPECT_THAT(Findings(reduction), ElementsAre("missed-uniform %missed"));
  const auto invariant = AnalyzeCase("llvm22_missed.ll", {.function = "invariant_after_exit"});
  EXPECT_EQ(Verdict(invariant, "%missed"), "uniform INVARIANT !INVARIANT");
  EXPECT_THAT(Findings(invariant), ElementsAre("missed-uniform %missed"));
}

TEST(Cases, Llvm22Unsafe) {
  const auto phi = AnalyzeCase("llvm22_unsafe.ll", {.function = "exit_phi"});
  EXPECT_EQ(Verdict(phi, "%wrong"), "divergent JOIN !MISSED_JOIN");
  EXPECT_THAT(Findings(phi), ElementsAre("unsafe-uniform %wrong"));
  const auto call = AnalyzeCase("llvm22_unsafe.ll", {.function = "pure_call"});
  EXPECT_EQ(Verdict(call, "%wrong"), "divergent OPERAND !MISSED_OPERAND");
  EXPECT_THAT(Findings(call), ElementsAre("unsafe-uniform %wrong"));
}

void ExpectOnlyBadIsNotScalar(const std::string& file, const std::string& reason,
                              const With& with = {}) {
  const auto f = AnalyzeCase(file, with);
  EXPECT_EQ(Outcome(f, "%ok"), "SCALAR");
  EXPECT_EQ(Outcome(f, "%bad"), reason);
  EXPECT_THAT(Findings(f), ElementsAre("uniform-load-not-scalar %bad"));
  EXPECT_EQ(CountInIsa(f, "global_load_"), 1);
}

TEST(Cases, LoadAlignment) {
  ExpectOnlyBadIsNotScalar("load_alignment.ll", "ALIGNMENT");
  ExpectOnlyBadIsNotScalar("load_alignment.ll", "ALIGNMENT", {.gpu = "gfx1200"});
}

TEST(Cases, LoadClobbered) { ExpectOnlyBadIsNotScalar("load_clobbered.ll", "CLOBBERED"); }
TEST(Cases, LoadInvariant) { ExpectOnlyBadIsNotScalar("load_invariant.ll", "CLOBBERED"); }
TEST(Cases, LoadVolatile) { ExpectOnlyBadIsNotScalar("load_volatile.ll", "VOLATILE"); }

TEST(Cases, LoadDivergentAddress) {
  const auto f = AnalyzeCase("load_divergent_address.ll");
  EXPECT_EQ(Outcome(f, "%per_group"), "SCALAR");
  EXPECT_EQ(Outcome(f, "%per_lane"), "DIVERGENT_ADDRESS");
  EXPECT_EQ(Root(f, "%per_lane"), "%lane");
  EXPECT_THAT(Findings(f), IsEmpty());
}

TEST(Cases, LoadFlat) {
  const auto f = AnalyzeCase("load_flat.ll");
  for (const char* load : {"%ok", "%bad"}) {
    EXPECT_EQ(Verdict(f, load), "divergent SOURCE");
    EXPECT_EQ(Outcome(f, load), "ADDRESS_SPACE");
  }
  EXPECT_EQ(CountInIsa(f, "flat_load_dword"), 2);
}

TEST(Cases, LoadNonKernel) {
  const auto f = AnalyzeCase("load_non_kernel.ll");
  EXPECT_EQ(Outcome(f, "%ok"), "SCALAR");
  EXPECT_EQ(Outcome(f, "%bad_global"), "NOT_ENTRY_FUNCTION");
  EXPECT_EQ(Outcome(f, "%bad_vgpr_arg"), "DIVERGENT_ADDRESS");
  EXPECT_EQ(Root(f, "%bad_vgpr_arg"), "%c");
}

TEST(Cases, LoadSubdword) {
  auto outcomes = [](const With& with) {
    const auto f = AnalyzeCase("load_subdword.ll", with);
    return Outcome(f, "%ok") + " " + Outcome(f, "%bad");
  };
  EXPECT_EQ(outcomes({}), "SIZE SIZE");
  EXPECT_EQ(outcomes(kGlobalIsel), "SCALAR SIZE");
  EXPECT_EQ(outcomes({.gpu = "gfx1200"}), "SCALAR SCALAR");
  const auto constant = Analyze(R"(
    define amdgpu_kernel void @k(ptr addrspace(4) %a, ptr addrspace(4) %b, ptr addrspace(1) %to) {
      %ok = load i16, ptr addrspace(4) %a, align 4
      %bad = load i16, ptr addrspace(4) %b, align 2
      %sum = add i16 %ok, %bad
      store i16 %sum, ptr addrspace(1) %to
      ret void
    })");
  EXPECT_EQ(Outcome(constant, "%ok") + " " + Outcome(constant, "%bad"), "SCALAR SIZE");
}

TEST(Cases, LostNoalias) {
  const auto before = AnalyzeCase("lost_noalias.before.ll");
  EXPECT_EQ(Outcome(before, "%c"), "SCALAR");
  EXPECT_EQ(before.metrics().vgprs(), 5);
  EXPECT_EQ(Outcome(AnalyzeCase("lost_noalias.before.ll", kGlobalIsel), "%c"), "ADDRESS_IN_VGPRS");
  const auto after = AnalyzeCase("lost_noalias.after.ll");
  ASSERT_THAT(Findings(after), ElementsAre("uniform-load-not-scalar %c"));
  EXPECT_EQ(after.findings(0).related().description(), "the store to %po");
  EXPECT_EQ(after.findings(0).loop_depth(), 1);
  EXPECT_EQ(after.metrics().vgprs(), 6);
}

TEST(Cases, PerOutputIf) {
  const auto divergent = AnalyzeCase("per_output_if.mir", {.function = "mask_of_divergent_if"});
  EXPECT_EQ(Verdict(divergent, "%2"), "divergent OPERAND mask");
  const auto uniform = AnalyzeCase("per_output_if.mir", {.function = "uniform_if"});
  const auto only_llvm_says_divergent = testing::MatchesRegex("uniform.* !IF_RESULT");
  for (const char* value : {"%3", "%4", "%5", "%6"}) {
    EXPECT_THAT(Verdict(divergent, value), only_llvm_says_divergent);
  }
  for (const char* value : {"%2", "%3"})
    EXPECT_THAT(Verdict(uniform, value), only_llvm_says_divergent);
  const auto carry = AnalyzeCase("per_output_if.mir", {.function = "carry_out"});
  EXPECT_EQ(Verdict(carry, "%2"), "divergent OPERAND mask !LANE_MASK");
  EXPECT_EQ(Verdict(carry, "%3"), "divergent OPERAND !LANE_MASK");
  EXPECT_THAT(Findings(carry), IsEmpty());
}

TEST(Cases, PrivatePromoted) {
  const auto input = AnalyzeCase("private_promoted.ll");
  for (const char* value : {"%idx", "%pt", "%x"}) EXPECT_EQ(Root(input, value), "%idx");
  EXPECT_EQ(Outcome(input, "%idx"), "REMOVED");
  EXPECT_EQ(Outcome(input, "%x"), "SCALAR");
  const auto selected = AnalyzeCase("private_promoted.ll", {.stage = v1::STAGE_SELECTED});
  EXPECT_EQ(Verdict(selected, "%pt"), "uniform");
  EXPECT_EQ(Verdict(selected, "%x"), "uniform");
}

TEST(Cases, Spill) {
  auto figures = [](const v1::FunctionResult& f) {
    const v1::Metrics& m = f.metrics();
    return std::vector{m.vgprs(), m.spilled_vgprs(), m.scratch_bytes(), m.occupancy()};
  };
  const auto before = AnalyzeCase("spill.before.ll");
  EXPECT_THAT(figures(before), ElementsAre(97, 0, 0, 2));
  EXPECT_THAT(Findings(before), IsEmpty());
  const auto after = AnalyzeCase("spill.after.ll");
  EXPECT_THAT(figures(after), ElementsAre(61, 36, 148, 4));
  ASSERT_THAT(Findings(after), ElementsAre("spill @hold"));
  EXPECT_THAT(after.findings(0).message(), HasSubstr("36 VGPRs"));
}

TEST(Cases, TemporalDivergence) {
  const auto f = AnalyzeCase("temporal_divergence.ll");
  EXPECT_EQ(Verdict(f, "%k1"), "uniform INSIDE_CYCLE");
  EXPECT_EQ(Verdict(f, "%twice"), "divergent TEMPORAL");
  EXPECT_EQ(Root(f, "%twice"), "%lane");
  EXPECT_EQ(Outcome(f, "%inside"), "SCALAR");
  EXPECT_EQ(Outcome(f, "%outside"), "DIVERGENT_ADDRESS");
  ASSERT_THAT(Findings(f), ElementsAre("temporal-divergence %k1"));
  EXPECT_EQ(f.findings(0).related().name(), "%twice");
  EXPECT_EQ(CountInIsa(f, "s_cbranch_execnz"), 1);
  EXPECT_TRUE(f.metrics().has_waterfall_loops());
  EXPECT_EQ(f.metrics().waterfall_loops(), 0);
  EXPECT_EQ(AnalyzeCase("temporal_divergence.ll", kGlobalIsel).metrics().vector_loads(), 2);
}

TEST(Cases, WaterfallUniformDescriptor) {
  const auto f = AnalyzeCase("waterfall_uniform_descriptor.ll");
  EXPECT_EQ(Verdict(f, "%desc"), "uniform");
  EXPECT_EQ(f.metrics().waterfall_loops(), 1);
  EXPECT_EQ(CountInIsa(f, "v_readfirstlane_b32"), 4);
  ASSERT_THAT(Findings(f), ElementsAre("waterfall-loop %desc", "uniform-load-not-scalar %desc"));
  EXPECT_EQ(f.findings(0).load_reason(), v1::Load::REASON_CLOBBERED);
  const auto no_loop = AnalyzeCase("waterfall_uniform_descriptor.ll", kNewRegisterBanks);
  EXPECT_EQ(no_loop.metrics().waterfall_loops(), 0);
  EXPECT_EQ(CountInIsa(no_loop, "v_readfirstlane_b32"), 4);
}

TEST(Cases, WaveIndex) {
  for (const std::string name : {"shift_reqd", "shift_reqd_2d", "first_lane"}) {
    const auto f = AnalyzeCase("wave_index.ll", {.function = name});
    EXPECT_EQ(Verdict(f, "%wave"), "uniform ALWAYS_UNIFORM") << name;
    EXPECT_EQ(Outcome(f, "%x"), "SCALAR") << name;
    EXPECT_EQ(Outcome(AnalyzeCase("wave_index.ll", {.global_isel = true, .function = name}), "%x"),
              name == "first_lane" ? "SCALAR" : "ADDRESS_IN_VGPRS");
  }
  for (const char* name : {"shift_plain", "udiv_reqd", "shift_no_yz"}) {
    const auto f = AnalyzeCase("wave_index.ll", {.function = name});
    EXPECT_EQ(Verdict(f, "%wave"), "divergent OPERAND") << name;
    EXPECT_EQ(Outcome(f, "%x"), "DIVERGENT_ADDRESS") << name;
  }
}

}  // namespace
}  // namespace lanewise
