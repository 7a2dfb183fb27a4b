#pragma once

#include "llvm/IR/Function.h"

namespace lanewise {

inline bool IsKernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL ||
         function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL;
}

// A kernel or a shader: a function that the hardware starts, and nothing calls.
inline bool IsEntryPoint(const llvm::Function& function) {
  switch (function.getCallingConv()) {
    case llvm::CallingConv::AMDGPU_KERNEL:
    case llvm::CallingConv::SPIR_KERNEL:
    case llvm::CallingConv::AMDGPU_CS:
    case llvm::CallingConv::AMDGPU_ES:
    case llvm::CallingConv::AMDGPU_GS:
    case llvm::CallingConv::AMDGPU_HS:
    case llvm::CallingConv::AMDGPU_LS:
    case llvm::CallingConv::AMDGPU_PS:
    case llvm::CallingConv::AMDGPU_VS:
      return true;
    default:
      return false;
  }
}

}  // namespace lanewise
