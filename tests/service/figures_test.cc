// The metrics that are Lanewise's own work. The parity check covers those that are llc's.

#include <gmock/gmock.h>

#include "absl/strings/str_format.h"
#include "tests/support/embedded.h"

namespace lanewise {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kTriple[] = "target triple = \"amdgcn-amd-amdhsa\"\n";

struct Kernel {
  int vgprs = 1;
  int sgprs = 1;
  int lds_bytes = 4;
  bool dynamic = false;
  std::string group_sizes = "256,256";
  std::string attributes;

  std::string Ir(const std::string& name) const {
    return absl::StrFormat(R"(
@%1$s.lds = %2$s addrspace(3) global [%3$d x i8] %4$s
define amdgpu_kernel void @%1$s() "amdgpu-flat-work-group-size"="%5$s" %6$s {
  call void asm sideeffect "", "~{v%7$d},~{s%8$d}"()
  store volatile i8 0, ptr addrspace(3) @%1$s.lds
  ret void
})",
                           name, dynamic ? "external" : "internal", dynamic ? 0 : lds_bytes,
                           dynamic ? "" : "poison", group_sizes, attributes, vgprs - 1, sgprs - 1);
  }
};

class Figures : public testing::Test {
 protected:
  v1::FunctionResult Compile(const std::string& ir, const v1::Options& options) {
    const v1::ModuleResult module = service_.Analyze(kTriple + ir, options);
    EXPECT_FALSE(module.has_error()) << module.error().message();
    return FunctionNamed(module, "k");
  }

  EmbeddedService service_;
};

TEST_F(Figures, SaysWhatLimitsOccupancy) {
  auto limit = [&](const Kernel& kernel) {
    return Compile(kernel.Ir("k"), ForGpu("gfx900")).occupancy_limit();
  };
  EXPECT_EQ(limit({}), v1::OCCUPANCY_LIMIT_HARDWARE);
  EXPECT_EQ(limit({.vgprs = 100}), v1::OCCUPANCY_LIMIT_VGPRS);
  EXPECT_EQ(limit({.sgprs = 95}), v1::OCCUPANCY_LIMIT_SGPRS);
  EXPECT_EQ(limit({.lds_bytes = 20000}), v1::OCCUPANCY_LIMIT_LDS);
  EXPECT_EQ(limit({.group_sizes = "1024,1024"}), v1::OCCUPANCY_LIMIT_WORKGROUP_SIZE);
  EXPECT_EQ(limit({.attributes = R"("amdgpu-waves-per-eu"="2,3")"}),
            v1::OCCUPANCY_LIMIT_WAVES_PER_EU);
}

class EachGpu : public Figures, public testing::WithParamInterface<const char*> {
 protected:
  static v1::Options Options() {
    const std::string text = GetParam();
    v1::Options options = ForGpu(text.substr(0, text.find(' ')));
    if (text.find(' ') != std::string::npos) options.set_mattr(text.substr(text.find(' ') + 1));
    return options;
  }
};

// The limit is named only if the hardware table gives exactly LLVM's occupancy.
TEST_P(EachGpu, TheHardwareTableExplainsLlvmsOccupancy) {
  std::string ir = kTriple;
  for (int vgprs = 9; vgprs <= 256; vgprs += 13)
    ir += Kernel{.vgprs = vgprs}.Ir(absl::StrFormat("v%d", vgprs));
  for (int sgprs = 41; sgprs <= 95; sgprs += 6)
    ir += Kernel{.sgprs = sgprs}.Ir(absl::StrFormat("s%d", sgprs));
  const v1::ModuleResult module = service_.Analyze(ir, Options());
  ASSERT_FALSE(module.has_error()) << module.error().message();
  for (const v1::FunctionResult& function : module.functions()) {
    const auto own =
        function.name()[0] == 'v' ? v1::OCCUPANCY_LIMIT_VGPRS : v1::OCCUPANCY_LIMIT_SGPRS;
    EXPECT_THAT(function.occupancy_limit(), testing::AnyOf(own, v1::OCCUPANCY_LIMIT_HARDWARE))
        << function.name();
  }
  EXPECT_EQ(FunctionNamed(module, "v256").occupancy_limit(), v1::OCCUPANCY_LIMIT_VGPRS);
}

TEST_P(EachGpu, DynamicLdsCostsWhatLlvmSaysStaticLdsDoes) {
  for (int bytes : {1024, 9000, 30000}) {
    std::string ir = kTriple;
    const std::vector<std::string> sizes = {"1,64",    "64,64",   "1,256",
                                            "128,320", "512,512", "1,1024"};
    for (size_t i = 0; i < sizes.size(); ++i) {
      ir += Kernel{.lds_bytes = bytes, .group_sizes = sizes[i]}.Ir(absl::StrFormat("fixed%d", i));
      ir += Kernel{.dynamic = true, .group_sizes = sizes[i]}.Ir(absl::StrFormat("dynamic%d", i));
    }
    v1::Options options = Options();
    options.set_dynamic_lds_bytes(bytes);
    const v1::ModuleResult module = service_.Analyze(ir, options);
    ASSERT_EQ(module.functions_size(), 2 * std::ssize(sizes)) << module.error().message();
    for (int i = 0; i < module.functions_size(); i += 2) {
      const v1::Metrics& fixed = module.functions(i).metrics();
      const v1::Metrics& dynamic = module.functions(i + 1).metrics();
      EXPECT_FALSE(fixed.has_occupancy_with_dynamic_lds());
      EXPECT_EQ(dynamic.lds_bytes(), 0U);
      EXPECT_EQ(dynamic.lds_bytes_with_dynamic(), fixed.lds_bytes());
      EXPECT_EQ(dynamic.occupancy_with_dynamic_lds(), fixed.occupancy())
          << bytes << " " << sizes[i / 2];
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Figures, EachGpu,
                         testing::Values("gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a",
                                         "gfx942", "gfx950", "gfx1010", "gfx1030",
                                         "gfx1030 +cumode", "gfx1100", "gfx1100 +wavefrontsize64",
                                         "gfx1102", "gfx1151", "gfx1201",
                                         "gfx1201 +cumode,+wavefrontsize64", "gfx1250",
                                         "gfx11-generic"));

TEST_F(Figures, DynamicLdsOfUnknownSizeIsFlagged) {
  const v1::FunctionResult kernel = Compile(R"(
define amdgpu_kernel void @k(ptr addrspace(3) %shared) {
  store volatile i32 0, ptr addrspace(3) %shared
  ret void
})",
                                            ForGpu("gfx942"));
  EXPECT_TRUE(kernel.uses_dynamic_lds());
  EXPECT_FALSE(kernel.metrics().has_lds_bytes_with_dynamic());
  EXPECT_FALSE(kernel.metrics().has_occupancy_with_dynamic_lds());
}

TEST_F(Figures, AKernelWithTooMuchDynamicLdsCannotRun) {
  v1::Options options = ForGpu("gfx942");
  options.set_dynamic_lds_bytes(65537);
  const v1::FunctionResult kernel = Compile(Kernel{.dynamic = true}.Ir("k"), options);
  ASSERT_TRUE(kernel.metrics().has_occupancy_with_dynamic_lds());
  EXPECT_EQ(kernel.metrics().occupancy_with_dynamic_lds(), 0U);
}

TEST_F(Figures, WhatIsNotKnownIsAbsent) {
  const v1::Metrics metrics = Compile("define void @k() { ret void }", ForGpu("gfx1100")).metrics();
  EXPECT_TRUE(metrics.has_vgprs());
  EXPECT_FALSE(metrics.has_agprs());
  EXPECT_FALSE(metrics.has_spilled_agprs());
  EXPECT_FALSE(metrics.has_occupancy());
  EXPECT_FALSE(metrics.has_lds_bytes());
}

TEST_F(Figures, SymbolicFiguresAreEvaluated) {
  const v1::FunctionResult kernel = Compile(R"(
define amdgpu_kernel void @k(ptr %f) "amdgpu-flat-work-group-size"="64,64" {
  call void %f()
  ret void
}
define void @later() {
  call void asm sideeffect "", "~{v119}"()
  ret void
})",
                                            ForGpu("gfx900"));
  EXPECT_EQ(kernel.metrics().vgprs(), 120U);
  EXPECT_EQ(kernel.metrics().occupancy(), 2U);
  EXPECT_TRUE(kernel.uses_dynamic_stack());
}

TEST_F(Figures, SpillsAreCountedOutsideKernelsAndByBank) {
  std::string all_agprs = "~{a0}";
  std::string all_vgprs = "~{v0}";
  for (int i = 1; i < 256; ++i) absl::StrAppendFormat(&all_agprs, ",~{a%d}", i);
  for (int i = 1; i < 256; ++i) absl::StrAppendFormat(&all_vgprs, ",~{v%d}", i);
  const v1::Metrics metrics = Compile(absl::StrFormat(R"(
define void @k() "amdgpu-flat-work-group-size"="64,64" {
  %%a = call <4 x i32> asm sideeffect "; def $0", "=a"()
  %%v = call <2 x i32> asm sideeffect "; def $0", "=v"()
  call void asm sideeffect "", "%s,%s"()
  call void asm sideeffect "; use $0 $1", "a,v"(<4 x i32> %%a, <2 x i32> %%v)
  ret void
})",
                                                      all_agprs, all_vgprs),
                                      ForGpu("gfx90a"))
                                  .metrics();
  EXPECT_EQ(metrics.spilled_vgprs(), 6U);
  EXPECT_EQ(metrics.spilled_agprs(), 4U);
  EXPECT_EQ(metrics.spilled_sgprs(), 0U);
}

TEST_F(Figures, InstructionsAreCountedByClass) {
  const v1::Metrics metrics = Compile(R"(
define amdgpu_kernel void @k() {
  call void asm sideeffect "s_mov_b32 s0, 0
    v_mov_b32 v0, 0 ; s_nop 0 is only a comment
    again: v_add_u32 v0, v0, v0
    s_load_dword s0, s[0:1], 0
    global_load_dword v0, v[0:1], off
    buffer_wbinvl1
    ds_read_b32 v0, v0
    v_mfma_f32_4x4x1f32 a[0:3], v0, v0, a[0:3]
    .p2align 2
    s_waitcnt 0
    s_cbranch_scc0 again", ""()
  ret void
})",
                                      ForGpu("gfx908"))
                                  .metrics();
  EXPECT_EQ(metrics.scalar_alu_instructions(), 1U);
  EXPECT_EQ(metrics.vector_alu_instructions(), 2U);
  EXPECT_EQ(metrics.scalar_memory_instructions(), 1U);
  EXPECT_EQ(metrics.vector_memory_instructions(), 2U);
  EXPECT_EQ(metrics.lds_instructions(), 1U);
  EXPECT_EQ(metrics.matrix_instructions(), 1U);
  EXPECT_EQ(metrics.wait_instructions(), 1U);
  EXPECT_EQ(metrics.branch_instructions(), 2U);  // With s_endpgm.
  EXPECT_EQ(metrics.instructions(), 11U);
}

TEST_F(Figures, TheIsaDoesNotShowWhereAFunctionStands) {
  const std::string loop = R"(
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
entry:
  br label %again
again:
  %v = load volatile i32, ptr addrspace(1) %p
  %more = icmp ne i32 %v, 0
  br i1 %more, label %again, label %done
done:
  ret void
})";
  std::string before;
  for (int i = 0; i < 12; ++i)
    absl::StrAppendFormat(&before, "define void @f%d() { ret void }\n", i);
  const std::string isa = Compile(before + loop, ForGpu("gfx900")).isa();
  EXPECT_THAT(isa, HasSubstr(".LBB0_1:"));
  EXPECT_THAT(isa, Not(HasSubstr("BB12")));
  EXPECT_EQ(isa,
            FunctionNamed(EmbeddedService().Analyze(kTriple + loop, ForGpu("gfx900")), "k").isa());
}

}  // namespace
}  // namespace lanewise
