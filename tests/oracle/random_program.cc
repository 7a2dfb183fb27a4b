#include "tests/oracle/random_program.h"

#include <vector>

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

namespace lanewise {
namespace {

using llvm::Value;

// Writes the program with variables in memory, and leaves it to LLVM to place the phis.
class Generator {
 public:
  Generator(llvm::Module& module, std::mt19937& random)
      : module_(module), random_(random), builder_(module.getContext()) {}

  llvm::Function* Generate() {
    llvm::Type* i32 = builder_.getInt32Ty();
    kernel_ =
        llvm::Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), {i32, i32}, false),
                               llvm::Function::ExternalLinkage, "random", module_);
    kernel_->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    const std::vector<std::vector<unsigned>> successors = DrawEdges(3 + Below(10));
    for (size_t index = 0; index < successors.size(); ++index) {
      blocks_.push_back(llvm::BasicBlock::Create(module_.getContext(), "b", kernel_));
    }
    divergent_one_in_ = 2 + Below(5);
    for (size_t index = 0; index < blocks_.size(); ++index) {
      builder_.SetInsertPoint(blocks_[index]);
      if (index == 0) DeclareVariables();
      for (unsigned left = Below(4); left > 0; --left) {
        Value* value = Expression();
        builder_.CreateStore(value, Variable());
      }
      Terminate(successors[index]);
    }
    llvm::DominatorTree dominators(*kernel_);
    llvm::PromoteMemToReg(variables_, dominators);
    return kernel_;
  }

 private:
  // Not std::uniform_int_distribution, so that a seed gives one program with any library.
  unsigned Below(size_t limit) { return random_() % limit; }
  bool OneIn(unsigned odds) { return Below(odds) == 0; }

  // Forward edges make a graph in which all blocks are reachable. An edge back to a dominator then
  // adds a natural loop, and one to any other block is likely to add an irreducible cycle.
  std::vector<std::vector<unsigned>> DrawEdges(unsigned size) {
    std::vector<std::vector<unsigned>> successors(size);
    std::vector<uint32_t> dominators(size, ~0U);
    dominators[0] = 1;
    auto add_forward = [&](unsigned from, unsigned to) {
      successors[from].push_back(to);
      dominators[to] &= dominators[from] | 1U << to;
    };
    for (unsigned to = 1; to < size; ++to) {
      add_forward(OneIn(3) ? Below(to) : to - 1, to);
      while (OneIn(3)) add_forward(Below(to), to);
    }
    const bool irreducible = OneIn(3);
    for (unsigned left = Below(size); left > 0; --left) {
      const unsigned from = 1 + Below(size - 1);
      const unsigned to = 1 + Below(from);
      if (from + 1 == size || (!irreducible && (dominators[from] >> to & 1) == 0)) continue;
      successors[from].insert(successors[from].begin() + Below(successors[from].size() + 1), to);
    }
    return successors;
  }

  void DeclareVariables() {
    lane_ = Call(llvm::Intrinsic::amdgcn_workitem_id_x, {});
    for (unsigned left = 2 + Below(4); left > 0; --left) {
      variables_.push_back(builder_.CreateAlloca(builder_.getInt32Ty()));
      if (!OneIn(12)) builder_.CreateStore(Invariant(), variables_.back());
    }
  }

  Value* Call(llvm::Intrinsic::ID id, llvm::ArrayRef<Value*> arguments) {
    return builder_.CreateIntrinsic(builder_.getInt32Ty(), id, arguments);
  }
  Value* Constant(unsigned limit) { return builder_.getInt32(Below(limit)); }
  Value* Invariant() { return OneIn(2) ? Constant(4) : kernel_->getArg(Below(2)); }
  llvm::AllocaInst* Variable() { return variables_[Below(variables_.size())]; }
  Value* Read() { return builder_.CreateLoad(builder_.getInt32Ty(), Variable()); }
  Value* Term() { return OneIn(3) ? Invariant() : Read(); }

  // Mostly uniform, or else there would be little left to check.
  Value* Expression() {
    Value* left = Term();
    Value* right = OneIn(6 * divergent_one_in_) ? lane_ : Term();
    switch (Below(10)) {
      case 0:
        return Constant(8);
      case 1:
        return builder_.CreateMul(left, right);
      case 2:
        return builder_.CreateXor(left, right);
      case 3:
        return builder_.CreateSelect(Condition(), left, right);
      case 4:
        return CrossLane(OneIn(2) ? builder_.CreateAdd(left, lane_) : left, right);
      case 5:
        return builder_.CreateAdd(left, right);
      default: {
        llvm::AllocaInst* counter = Variable();
        Value* next = builder_.CreateAdd(builder_.CreateLoad(builder_.getInt32Ty(), counter),
                                         builder_.getInt32(1));
        builder_.CreateStore(next, counter);
        return next;
      }
    }
  }

  Value* CrossLane(Value* data, Value* other) {
    switch (Below(8)) {
      case 0:
        return Call(llvm::Intrinsic::amdgcn_readlane, {data, Constant(4)});
      case 1:
        return Call(llvm::Intrinsic::amdgcn_ballot, {Condition()});
      case 2:
        return Call(llvm::Intrinsic::amdgcn_wave_reduce_umax, {data, builder_.getInt32(0)});
      case 3:
        return Call(llvm::Intrinsic::amdgcn_wave_reduce_add, {data, builder_.getInt32(0)});
      case 4:
        return Call(
            OneIn(2) ? llvm::Intrinsic::amdgcn_ds_bpermute : llvm::Intrinsic::amdgcn_ds_permute,
            {other, data});
      case 5:
        return Call(llvm::Intrinsic::amdgcn_mbcnt_lo, {other, data});
      default:
        return Call(llvm::Intrinsic::amdgcn_readfirstlane, {data});
    }
  }

  // A number below `limit` that changes as the counters do.
  Value* Selector(unsigned limit) {
    Value* value = OneIn(5) ? Invariant() : Read();
    if (OneIn(divergent_one_in_)) {
      value = builder_.CreateAdd(value, builder_.CreateLShr(lane_, Below(3)));
    }
    return builder_.CreateURem(value, builder_.getInt32(limit));
  }

  Value* Condition() {
    const auto predicate = OneIn(2) ? llvm::CmpInst::ICMP_EQ : llvm::CmpInst::ICMP_NE;
    Value* selector = Selector(2 + Below(4));
    return builder_.CreateICmp(predicate, selector, Constant(2));
  }

  void Terminate(const std::vector<unsigned>& targets) {
    if (targets.empty()) {
      // Uses what the variables hold at the end, so that they have phis.
      for (llvm::AllocaInst* variable : variables_) {
        builder_.CreateNot(builder_.CreateLoad(builder_.getInt32Ty(), variable));
      }
      builder_.CreateRetVoid();
    } else if (targets.size() == 1) {
      builder_.CreateBr(blocks_[targets[0]]);
    } else if (targets.size() == 2) {
      builder_.CreateCondBr(Condition(), blocks_[targets[0]], blocks_[targets[1]]);
    } else {
      llvm::SwitchInst* choice =
          builder_.CreateSwitch(Selector(targets.size()), blocks_[targets[0]]);
      for (unsigned index = 1; index < targets.size(); ++index) {
        choice->addCase(builder_.getInt32(index), blocks_[targets[index]]);
      }
    }
  }

  llvm::Module& module_;
  std::mt19937& random_;
  llvm::IRBuilder<> builder_;
  llvm::Function* kernel_ = nullptr;
  std::vector<llvm::BasicBlock*> blocks_;
  std::vector<llvm::AllocaInst*> variables_;
  Value* lane_ = nullptr;
  unsigned divergent_one_in_ = 1;
};

}  // namespace

llvm::Function* AddRandomKernel(llvm::Module& module, std::mt19937& random) {
  return Generator(module, random).Generate();
}

}  // namespace lanewise
