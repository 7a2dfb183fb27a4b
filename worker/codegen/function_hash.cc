#include "worker/codegen/function_hash.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/BLAKE3.h"

namespace lanewise {
namespace {

bool IsExpandedInOrder(llvm::StringRef name) {
  return name.starts_with("llvm.mem") || name.starts_with("llvm.experimental.memset") ||
         name.starts_with("llvm.objectsize") || name.starts_with("llvm.is.constant");
}

}  // namespace

void HashWriter::Number(uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes_.push_back(static_cast<char>(number | 0x80));
  bytes_.push_back(static_cast<char>(number));
}

void HashWriter::Text(std::string_view text) {
  Number(text.size());
  bytes_.append(text);
}

Digest HashWriter::Finish() const {
  return llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes_));
}

// Writes one function or variable. Whatever can be shared (a type, a constant, a metadata node) is
// written in full the first time, and as its number after that. This keeps the work linear, ends
// cycles, and tells a distinct node from an equal one.
class ModuleHasher::Writer : public HashWriter {
 public:
  explicit Writer(ModuleHasher& module) : module_(module) {}

  void Body(const llvm::Function& function, const Sites& sites) {
    for (const llvm::Argument& argument : function.args()) Local(argument);
    for (const llvm::BasicBlock& block : function) {
      Local(block);
      Number(block.size());
      for (const llvm::Instruction& instruction : block) {
        Local(instruction);
        Instruction(instruction);
        Place(instruction.getDebugLoc(), sites);
        for (const llvm::DbgRecord& record : instruction.getDbgRecordRange()) Record(record);
        Number(0);
      }
    }
    SharedUses();
  }

  void Declaration(const llvm::GlobalValue& global) {
    Text(global.getName());
    if (!global.hasName()) Number(module_.places_.lookup(&global));
    Type(global.getValueType());
    Numbers(global.getLinkage(), global.getVisibility(), global.getDLLStorageClass(),
            global.getThreadLocalMode(), global.getUnnamedAddr(), global.isDSOLocal(),
            global.isDeclaration(), global.hasComdat(), global.hasSanitizerMetadata());
    Text(global.getSection());
    if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) {
      Numbers(variable->isConstant(), variable->isExternallyInitialized(),
              variable->getCodeModelRaw(), llvm::encode(variable->getAlign()));
      Text(variable->getAttributes().getAsString());
      Attachments(*variable);
    } else if (const auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
      Numbers(function->getCallingConv(), llvm::encode(function->getAlign()));
      Text(function->hasGC() ? function->getGC() : "");
      Attributes(function->getAttributes());
      Attachments(*function);
    }
  }

  void Operands(const llvm::User& user) {
    Number(user.getNumOperands());
    for (const llvm::Use& use : user.operands()) {
      Value(use.get());
      if (auto rank = module_.use_ranks_.find(&use);
          llvm::isa<llvm::Instruction>(user) && rank != module_.use_ranks_.end()) {
        shared_uses_[use.get()].emplace_back(rank->second, shared_use_count_++);
      }
    }
  }

  void Value(const llvm::Value* value) {
    if (value == nullptr) return Number(0);
    Number(value->getValueID() + 1);
    if (llvm::isa<llvm::Instruction, llvm::Argument, llvm::BasicBlock>(value)) {
      return Number(module_.numbers_.lookup(value));
    }
    if (!FirstTime(value)) return;
    Type(value->getType());
    if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(value)) {
      Declaration(*global);
    } else if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      Integer(integer->getValue());
    } else if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value)) {
      Integer(real->getValueAPF().bitcastToAPInt());
    } else if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(value)) {
      Text(data->getRawDataValues());
    } else if (const auto* wrapped = llvm::dyn_cast<llvm::MetadataAsValue>(value)) {
      Metadata(wrapped->getMetadata());
    } else if (const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(value)) {
      Text(assembly->getAsmString());
      Text(assembly->getConstraintString());
      Numbers(assembly->hasSideEffects(), assembly->isAlignStack(), assembly->getDialect(),
              assembly->canThrow());
    } else if (const auto* address = llvm::dyn_cast<llvm::BlockAddress>(value)) {
      Value(address->getFunction());
      Value(address->getBasicBlock());
    } else {
      if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(value)) {
        Operator(*llvm::cast<llvm::Operator>(expression));
      }
      Operands(*llvm::cast<llvm::User>(value));
    }
  }

  void Metadata(const llvm::Metadata* metadata) {
    if (metadata == nullptr) return Number(0);
    Number(metadata->getMetadataID() + 1);
    if (!FirstTime(metadata)) return;
    if (const auto* text = llvm::dyn_cast<llvm::MDString>(metadata)) {
      Text(text->getString());
    } else if (const auto* wrapped = llvm::dyn_cast<llvm::ValueAsMetadata>(metadata)) {
      Value(wrapped->getValue());
    } else if (const auto* tuple = llvm::dyn_cast<llvm::MDTuple>(metadata)) {
      Numbers(tuple->isDistinct(), tuple->getNumOperands());
      for (const llvm::MDOperand& operand : tuple->operands()) Metadata(operand.get());
    } else if (const auto* list = llvm::dyn_cast<llvm::DIArgList>(metadata)) {
      Number(list->getArgs().size());
      for (const llvm::ValueAsMetadata* argument : list->getArgs()) Metadata(argument);
    } else if (const auto* expression = llvm::dyn_cast<llvm::DIExpression>(metadata)) {
      Number(expression->getNumElements());
      for (uint64_t element : expression->getElements()) Number(element);
    } else if (const auto* location = llvm::dyn_cast<llvm::DILocation>(metadata)) {
      Metadata(location->getScope());
      Metadata(location->getInlinedAt());
    } else if (const auto* variable = llvm::dyn_cast<llvm::DILocalVariable>(metadata)) {
      Numbers(variable->getArg(), variable->getSizeInBits().value_or(0));
      Metadata(variable->getScope());
    } else if (const auto* block = llvm::dyn_cast<llvm::DILexicalBlockBase>(metadata)) {
      Metadata(block->getScope());
    } else if (const auto* subprogram = llvm::dyn_cast<llvm::DISubprogram>(metadata)) {
      Number(subprogram->getUnit() != nullptr ? subprogram->getUnit()->getEmissionKind() + 1 : 0);
    }
  }

 private:
  template <typename... T>
  void Numbers(T... numbers) {
    (Number(static_cast<uint64_t>(numbers)), ...);
  }

  bool FirstTime(const void* shared) {
    auto [entry, added] = seen_.try_emplace(shared, seen_.size());
    Number(entry->second);
    return added;
  }

  void Integer(const llvm::APInt& integer) {
    for (uint64_t word : llvm::ArrayRef(integer.getRawData(), integer.getNumWords())) Number(word);
  }

  // Writes what does not depend on the function, and is worked out once for the module.
  void Memoized(const void* shared, llvm::function_ref<void(Writer&)> write) {
    if (!FirstTime(shared)) return;
    if (!module_.digests_.contains(shared)) {
      Writer writer(module_);
      write(writer);
      module_.digests_[shared] = writer.Finish();
    }
    Nested(module_.digests_[shared]);
  }

  void Type(llvm::Type* type) {
    Memoized(type, [&](Writer& out) {
      const auto* record = llvm::dyn_cast<llvm::StructType>(type);
      std::string text;
      llvm::raw_string_ostream stream(text);
      if (record != nullptr) {
        stream << (record->hasName() ? record->getName() : "");
        out.Numbers(record->isLiteral(), record->isPacked(), record->isOpaque());
      } else if (type->isArrayTy()) {
        out.Number(type->getArrayNumElements());
      } else if (type->isFunctionTy()) {
        out.Number(type->isFunctionVarArg());
      } else {
        type->print(stream);
      }
      out.Numbers(type->getTypeID(), type->getNumContainedTypes());
      out.Text(text);
      for (llvm::Type* part : type->subtypes()) out.Type(part);
    });
  }

  void Attributes(llvm::AttributeList list) {
    Memoized(list.getRawPointer(), [&](Writer& out) {
      for (llvm::AttributeSet set : list) {
        out.Number(set.getNumAttributes());
        for (llvm::Attribute attribute : set) {
          if (attribute.isTypeAttribute()) {
            out.Number(attribute.getKindAsEnum());
            out.Type(attribute.getValueAsType());
          } else {
            out.Text(attribute.getAsString());
          }
        }
      }
    });
  }

  template <typename Holder>
  void Attachments(const Holder& holder) {
    llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>> attachments;
    if constexpr (std::is_same_v<Holder, llvm::Instruction>) {
      holder.getAllMetadataOtherThanDebugLoc(attachments);
    } else {
      holder.getAllMetadata(attachments);
    }
    for (auto [kind, node] : attachments) {
      llvm::StringRef name = module_.metadata_kinds_[kind];
      if (name == "srcloc") continue;  // An offset into the source file.
      Text(name);
      Metadata(node);
    }
    Number(0);
  }

  void Local(const llvm::Value& value) {
    Text(value.getName());
    if (!value.hasNUsesOrMore(2)) return;
    for (const llvm::Use& use : value.uses()) {
      Numbers(module_.numbers_.lookup(use.getUser()), use.getOperandNo());
    }
  }

  // The order of this function's uses of each shared value, and the order in which the module
  // declares the intrinsics whose expansions affect each other, which is the order of those.
  void SharedUses() {
    std::vector<std::pair<uint32_t, llvm::StringRef>> expanded;
    for (auto& [value, uses] : shared_uses_) {
      llvm::sort(uses);
      for (auto [rank, ordinal] : uses) Number(ordinal);
      if (IsExpandedInOrder(value->getName())) {
        expanded.emplace_back(module_.places_[llvm::cast<llvm::GlobalValue>(value)],
                              value->getName());
      }
    }
    llvm::sort(expanded);
    for (auto [place, name] : expanded) Text(name);
  }

  void Place(const llvm::DILocation* location, const Sites& sites) {
    Number(sites.Find(location));
    Metadata(location);
  }

  void Record(const llvm::DbgRecord& record) {
    Number(record.getRecordKind() + 1);
    if (const llvm::DILocation* location = record.getDebugLoc()) Metadata(location->getInlinedAt());
    const auto* variable = llvm::dyn_cast<llvm::DbgVariableRecord>(&record);
    if (variable == nullptr) return;
    Numbers(variable->getType());
    Metadata(variable->getRawLocation());
    Metadata(variable->getRawVariable());
    Metadata(variable->getRawExpression());
    if (!variable->isDbgAssign()) return;
    Metadata(variable->getRawAssignID());
    Metadata(variable->getRawAddress());
    Metadata(variable->getRawAddressExpression());
  }

  void Operator(const llvm::Operator& operation) {
    // The optional data holds the flags, such as nuw, exact, inbounds and fast.
    Numbers(operation.getOpcode(), operation.getRawSubclassOptionalData());
    const auto* address = llvm::dyn_cast<llvm::GEPOperator>(&operation);
    if (address == nullptr) return;
    Type(address->getSourceElementType());
    if (std::optional<llvm::ConstantRange> range = address->getInRange()) {
      Integer(range->getLower());
      Integer(range->getUpper());
    }
  }

  template <typename Access>
  void Atomic(const Access& access, llvm::AtomicOrdering ordering) {
    Numbers(access.isVolatile(), access.getAlign().value(), ordering);
    Text(module_.sync_scopes_[access.getSyncScopeID()]);
  }

  void Call(const llvm::CallBase& call) {
    Type(call.getFunctionType());
    Attributes(call.getAttributes());
    Numbers(call.getCallingConv(), call.getNumOperandBundles());
    for (const llvm::CallBase::BundleOpInfo& bundle : call.bundle_op_infos()) {
      Text(bundle.Tag->getKey());
      Numbers(bundle.Begin, bundle.End);
    }
    if (const auto* plain = llvm::dyn_cast<llvm::CallInst>(&call)) Number(plain->getTailCallKind());
  }

  void Instruction(const llvm::Instruction& instruction) {
    using llvm::dyn_cast;
    Operator(*llvm::cast<llvm::Operator>(&instruction));
    Type(instruction.getType());
    Operands(instruction);
    Attachments(instruction);
    // What each kind of instruction holds besides its operands.
    if (const auto* call = dyn_cast<llvm::CallBase>(&instruction)) {
      Call(*call);
    } else if (const auto* phi = dyn_cast<llvm::PHINode>(&instruction)) {
      for (const llvm::BasicBlock* block : phi->blocks()) Value(block);
    } else if (const auto* compare = dyn_cast<llvm::CmpInst>(&instruction)) {
      Number(compare->getPredicate());
    } else if (const auto* load = dyn_cast<llvm::LoadInst>(&instruction)) {
      Atomic(*load, load->getOrdering());
    } else if (const auto* store = dyn_cast<llvm::StoreInst>(&instruction)) {
      Atomic(*store, store->getOrdering());
    } else if (const auto* update = dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
      Atomic(*update, update->getOrdering());
      Number(update->getOperation());
    } else if (const auto* exchange = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
      Atomic(*exchange, exchange->getSuccessOrdering());
      Numbers(exchange->getFailureOrdering(), exchange->isWeak());
    } else if (const auto* fence = dyn_cast<llvm::FenceInst>(&instruction)) {
      Numbers(fence->getOrdering());
      Text(module_.sync_scopes_[fence->getSyncScopeID()]);
    } else if (const auto* variable = dyn_cast<llvm::AllocaInst>(&instruction)) {
      Type(variable->getAllocatedType());
      Numbers(variable->getAlign().value(), variable->isUsedWithInAlloca(),
              variable->isSwiftError());
    } else if (const auto* shuffle = dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
      for (int lane : shuffle->getShuffleMask()) Number(lane + 1);
    } else if (const auto* extract = dyn_cast<llvm::ExtractValueInst>(&instruction)) {
      for (unsigned index : extract->indices()) Number(index + 1);
    } else if (const auto* insert = dyn_cast<llvm::InsertValueInst>(&instruction)) {
      for (unsigned index : insert->indices()) Number(index + 1);
    } else if (const auto* choice = dyn_cast<llvm::SwitchInst>(&instruction)) {
      for (const auto& arm : choice->cases()) Value(arm.getCaseValue());
    } else if (const auto* pad = dyn_cast<llvm::LandingPadInst>(&instruction)) {
      Number(pad->isCleanup());
    }
    Number(0);
  }

  ModuleHasher& module_;
  llvm::DenseMap<const void*, uint32_t> seen_;
  // For each shared value, its uses here: their rank in its list, and their ordinal here.
  llvm::MapVector<const llvm::Value*, llvm::SmallVector<std::pair<uint32_t, uint32_t>>>
      shared_uses_;
  uint32_t shared_use_count_ = 0;
};

ModuleHasher::ModuleHasher(const llvm::Module& module) : module_(module) {
  module.getMDKindNames(metadata_kinds_);
  module.getContext().getSyncScopeNames(sync_scopes_);
  numbers_.reserve(module.getInstructionCount());
  for (const llvm::Function& function : module) {
    uint32_t next = 0;
    for (const llvm::Argument& argument : function.args()) numbers_[&argument] = ++next;
    for (const llvm::BasicBlock& block : function) {
      numbers_[&block] = ++next;
      for (const llvm::Instruction& instruction : block) numbers_[&instruction] = ++next;
    }
  }
  llvm::SetVector<const llvm::Value*> shared;
  for (const llvm::GlobalValue& global : module.global_values()) {
    places_.try_emplace(&global, places_.size());
    shared.insert(&global);
  }
  for (size_t i = 0; i < shared.size(); ++i) {
    for (const llvm::Use& use : shared[i]->uses()) {
      use_ranks_.try_emplace(&use, use_ranks_.size());
      if (llvm::isa<llvm::ConstantExpr>(use.getUser())) shared.insert(use.getUser());
    }
  }
}

Digest ModuleHasher::OfFunction(const llvm::Function& function, const Sites& sites) {
  Writer writer(*this);
  writer.Value(&function);
  writer.Operands(function);
  writer.Body(function, sites);
  return writer.Finish();
}

Digest ModuleHasher::OfVariable(const llvm::GlobalVariable& variable) {
  if (!digests_.contains(&variable)) {
    Writer writer(*this);
    writer.Value(&variable);
    writer.Operands(variable);
    digests_[&variable] = writer.Finish();
  }
  return digests_[&variable];
}

Digest ModuleHasher::OfSettings() {
  Writer writer(*this);
  for (const llvm::NamedMDNode& list : module_.named_metadata()) {
    if (list.getName() == "llvm.ident" || list.getName() == "llvm.commandline") continue;
    writer.Text(list.getName());
    // Linking repeats an entry for each library.
    const llvm::SetVector<const llvm::MDNode*> entries(list.op_begin(), list.op_end());
    writer.Number(entries.size());
    for (const llvm::MDNode* entry : entries) writer.Metadata(entry);
  }
  // The first function that has an opinion sets XNACK and SRAM ECC for the module.
  llvm::SetVector<llvm::StringRef> opinions;
  for (const llvm::Function& function : module_) {
    llvm::StringRef features = function.getFnAttribute("target-features").getValueAsString();
    if (features.contains("xnack") || features.contains("sramecc")) opinions.insert(features);
  }
  for (llvm::StringRef features : opinions) writer.Text(features);
  return writer.Finish();
}

Digest ModuleHasher::OfRemainder() {
  Writer writer(*this);
  writer.Text(module_.getModuleInlineAsm());
  for (const llvm::GlobalValue& global : module_.global_values()) {
    writer.Value(&global);
    writer.Operands(global);
    for (const llvm::User* user : global.users()) {
      const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
      writer.Number(instruction != nullptr ? places_.lookup(instruction->getFunction()) + 1 : 0);
    }
  }
  return writer.Finish();
}

}  // namespace lanewise
