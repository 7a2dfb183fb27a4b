#include "worker/codegen/instruction_classes.h"

#include <array>

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringRef.h"

namespace lanewise {
namespace {

enum Class {
  kScalarAlu,
  kVectorAlu,
  kScalarMemory,
  kVectorMemory,
  kLds,
  kMatrix,
  kBranch,
  kWait,
  kOther
};

struct Prefix {
  std::string_view text;
  Class kind;
};

// The first match counts.
constexpr auto kPrefixes = std::to_array<Prefix>({
    {"v_mfma", kMatrix},
    {"v_smfmac", kMatrix},
    {"v_wmma", kMatrix},
    {"v_swmmac", kMatrix},
    {"v_", kVectorAlu},
    {"s_wait", kWait},
    {"s_delay_alu", kWait},
    {"s_nop", kWait},
    {"s_sleep", kWait},
    {"s_barrier", kWait},
    {"s_branch", kBranch},
    {"s_cbranch", kBranch},
    {"s_call", kBranch},
    {"s_setpc", kBranch},
    {"s_set_pc", kBranch},
    {"s_swappc", kBranch},
    {"s_swap_pc", kBranch},
    {"s_add_pc", kBranch},
    {"s_endpgm", kBranch},
    {"s_load", kScalarMemory},
    {"s_store", kScalarMemory},
    {"s_buffer_", kScalarMemory},
    {"s_scratch_", kScalarMemory},
    {"s_atomic", kScalarMemory},
    {"s_dcache", kScalarMemory},
    {"s_gl1_inv", kScalarMemory},
    {"s_prefetch", kScalarMemory},
    {"s_memtime", kScalarMemory},
    {"s_memrealtime", kScalarMemory},
    {"s_atc_probe", kScalarMemory},
    {"s_", kScalarAlu},
    {"global_", kVectorMemory},
    {"flat_", kVectorMemory},
    {"scratch_", kVectorMemory},
    {"buffer_", kVectorMemory},
    {"tbuffer_", kVectorMemory},
    {"image_", kVectorMemory},
    {"tensor_", kVectorMemory},
    {"cluster_", kVectorMemory},
    {"ds_", kLds},
    {"lds_", kLds},
});

Class Classify(std::string_view mnemonic) {
  for (const Prefix& prefix : kPrefixes) {
    if (mnemonic.starts_with(prefix.text)) return prefix.kind;
  }
  return kOther;
}

}  // namespace

void CountInstructions(std::string_view isa, v1::Metrics& metrics) {
  std::array<uint32_t, kOther + 1> counts{};
  uint32_t total = 0;
  // The first line is the function's symbol, which may hold anything.
  for (llvm::StringRef line : llvm::split(llvm::StringRef(isa).split('\n').second, '\n')) {
    auto [word, rest] = llvm::getToken(line);
    if (word.ends_with(":")) word = llvm::getToken(rest).first;  // A label.
    if (word.empty() || !llvm::isAlpha(word.front())) continue;  // A comment or a directive.
    ++counts[Classify(word)];
    ++total;
  }
  metrics.set_instructions(total);
  metrics.set_scalar_alu_instructions(counts[kScalarAlu]);
  metrics.set_vector_alu_instructions(counts[kVectorAlu]);
  metrics.set_scalar_memory_instructions(counts[kScalarMemory]);
  metrics.set_vector_memory_instructions(counts[kVectorMemory]);
  metrics.set_lds_instructions(counts[kLds]);
  metrics.set_matrix_instructions(counts[kMatrix]);
  metrics.set_branch_instructions(counts[kBranch]);
  metrics.set_wait_instructions(counts[kWait]);
}

}  // namespace lanewise
