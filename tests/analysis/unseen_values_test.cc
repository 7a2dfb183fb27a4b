// A value that the analysis has not seen is never called uniform.
#include "gtest/gtest.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "tests/support/in_process.h"
#include "worker/analysis/machine_snapshot.h"

namespace lanewise {
namespace {

constexpr const char* kKernels = R"(
  define amdgpu_kernel void @first(i32 %n) {
    %seen = add i32 %n, 1
    ret void
  }
  define amdgpu_kernel void @second(i32 %m) {
    ret void
  })";

TEST(UnseenValues, OneMadeAfterTheAnalysisIsNotUniform) {
  const auto loaded = Load(kKernels);
  llvm::Function& kernel = *loaded->functions[0];
  const AnalyzedIr analyzed(*loaded, kernel);
  llvm::Instruction& seen = kernel.front().front();
  llvm::IRBuilder<> builder(kernel.front().getTerminator());
  EXPECT_TRUE(analyzed.snapshot.IsUniform(seen));
  EXPECT_TRUE(analyzed.snapshot.IsUniform(*builder.getInt32(1)));
  EXPECT_FALSE(analyzed.snapshot.IsUniform(*builder.CreateAdd(&seen, &seen)));
  EXPECT_FALSE(analyzed.snapshot.IsUniform(*loaded->functions[1]->getArg(0)));
}

TEST(UnseenValues, OneAtTheAddressOfADeletedValueIsNotUniform) {
  const auto loaded = Load(kKernels);
  llvm::Function& kernel = *loaded->functions[0];
  const AnalyzedIr analyzed(*loaded, kernel);
  const llvm::Value* address = &kernel.front().front();
  kernel.front().front().eraseFromParent();
  EXPECT_EQ(analyzed.snapshot.Find(address), kNone);
  llvm::IRBuilder<> builder(kernel.front().getTerminator());
  EXPECT_FALSE(analyzed.snapshot.IsUniform(*builder.CreateAdd(kernel.getArg(0), kernel.getArg(0))));
}

TEST(UnseenValues, ARegisterMadeAfterTheAnalysisIsNotUniform) {
  const auto loaded =
      Load("---\nname: f\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 1\n    S_ENDPGM 0\n...\n");
  llvm::MachineFunction& function =
      *loaded->machine_functions->getMachineFunction(*loaded->functions[0]);
  const MachineSnapshot snapshot(function, Sites(function.getFunction()), /*is_single_lane=*/false);
  const llvm::Register seen = function.front().front().getOperand(0).getReg();
  EXPECT_TRUE(snapshot.IsUniform(seen));
  EXPECT_FALSE(snapshot.IsUniform(function.getRegInfo().cloneVirtualRegister(seen)));
}

}  // namespace
}  // namespace lanewise
