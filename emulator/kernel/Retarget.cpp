#include "emulator/kernel/Retarget.h"

#include "emulator/kernel/Instructions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

namespace weft::emulator {
namespace {

using namespace llvm;

void trap(Thread &thread) { fault(thread, CUDA_ERROR_LAUNCH_FAILED, "it ran a trap"); }

void reachUnreachable(Thread &thread) {
  fault(thread, CUDA_ERROR_LAUNCH_FAILED, "it reached code that is marked unreachable");
}

void assume(Thread &thread, uint32_t holds) {
  if (!holds)
    fault(thread, CUDA_ERROR_LAUNCH_FAILED, "an llvm.assume is false");
}

/// Intrinsics whose result LLVM defines exactly, and which NVPTX lowers faithfully.
bool isExact(Intrinsic::ID id) {
  namespace I = Intrinsic;
  return is_contained({I::abs,
                       I::scmp,
                       I::ucmp,
                       I::ctlz,
                       I::cttz,
                       I::ctpop,
                       I::bswap,
                       I::bitreverse,
                       I::fshl,
                       I::fshr,
                       I::sadd_sat,
                       I::uadd_sat,
                       I::ssub_sat,
                       I::usub_sat,
                       I::sadd_with_overflow,
                       I::uadd_with_overflow,
                       I::ssub_with_overflow,
                       I::usub_with_overflow,
                       I::smul_with_overflow,
                       I::umul_with_overflow,
                       I::fma,
                       I::sqrt,
                       I::fabs,
                       I::copysign,
                       I::floor,
                       I::ceil,
                       I::trunc,
                       I::rint,
                       I::nearbyint,
                       I::round,
                       I::roundeven,
                       I::maximum,
                       I::minimum,
                       I::maximumnum,
                       I::minimumnum,
                       I::is_fpclass,
                       I::fptosi_sat,
                       I::fptoui_sat,
                       I::vector_reduce_add,
                       I::vector_reduce_and,
                       I::vector_reduce_or,
                       I::vector_reduce_xor},
                      id);
}

/// Whether a NaN that this gives is a new one, not an operand's bits.
bool isArithmetic(const Value *value) {
  if (auto *call = dyn_cast<IntrinsicInst>(value))
    return is_contained({Intrinsic::fma, Intrinsic::sqrt, Intrinsic::maximum, Intrinsic::minimum},
                        call->getIntrinsicID());
  return isa<BinaryOperator>(value);
}

class Retargeter {
public:
  Retargeter(Function &kernel, Module &host) : kernel(kernel), host(host), b(host.getContext()) {}

  bool run(StringRef name) {
    if (kernel.getCallingConv() != CallingConv::PTX_Kernel)
      refuseKernel("a function that is not a ptx_kernel");
    if (kernel.getDenormalMode(APFloat::IEEEsingle()) != DenormalMode::getIEEE())
      refuseKernel("flushing subnormals to zero");
    if (kernel.getDataLayout().getPointerSizeInBits(unsigned(Space::Shared)) != 64)
      refuseKernel("a short pointer");

    auto *type = FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getPtrTy()}, false);
    Function *entry = Function::Create(type, Function::ExternalLinkage, name, host);
    entry->setDoesNotThrow();
    entry->addFnAttr("probe-stack", "inline-asm");
    entry->splice(entry->end(), &kernel);
    thread = entry->getArg(0);

    SmallVector<Instruction *> original(make_pointer_range(instructions(entry)));
    b.SetInsertPoint(entry->getEntryBlock().begin());
    for (Argument &argument : kernel.args())
      argument.replaceAllUsesWith(loadArgument(argument, entry->getArg(1)));
    for (Instruction *instruction : original) {
      current = instruction;
      b.SetInsertPoint(instruction);
      checkTypes();
      rewrite();
    }
    for (Instruction *instruction : replaced)
      instruction->eraseFromParent();
    return sites > 0;
  }

private:
  [[noreturn]] void refuseKernel(const std::string &what) const {
    refuse(CUDA_ERROR_NOT_SUPPORTED, "kernel '", kernel.getName().str(), "': ", what,
           " is not modelled");
  }
  [[noreturn]] void refuseCurrent(const char *aspect = "") const {
    std::string text;
    raw_string_ostream(text) << *current;
    refuseKernel(join(aspect, "`", StringRef(text).trim().str(), "`"));
  }

  void replace(Value *value) {
    if (!current->getType()->isVoidTy())
      current->replaceAllUsesWith(value);
    replaced.push_back(current);
  }

  Value *field(Value *base, size_t offset) {
    return b.CreateConstGEP1_64(b.getInt8Ty(), base, offset);
  }
  Value *operandSlot(unsigned index) {
    return field(thread, offsetof(Registers, operands) + 4 * index);
  }
  Value *readRegister(size_t offset) { return b.CreateLoad(b.getInt32Ty(), field(thread, offset)); }
  Value *addressOf(Value *pointer) { return b.CreatePtrToInt(pointer, b.getInt64Ty()); }
  template <typename T>
  Value *constantPointer(T *pointer) {
    return b.CreateIntToPtr(b.getInt64(reinterpret_cast<uint64_t>(pointer)), b.getPtrTy());
  }

  template <typename Result, typename... Parameters, typename... Values>
  Value *callOut(Result (*function)(Thread &, Parameters...), Values *...values) {
    static_assert(sizeof...(Parameters) == sizeof...(Values));
    Type *result = std::is_void_v<Result> ? b.getVoidTy() : b.getPtrTy();
    auto *type = FunctionType::get(result, {b.getPtrTy(), values->getType()...}, false);
    return b.CreateCall(type, constantPointer(function), {thread, values...});
  }

  Value *loadArgument(Argument &argument, Value *arguments) {
    Type *type = argument.getType();
    if (!type->isSingleValueType() || argument.hasPassPointeeByValueCopyAttr() ||
        kernel.getDataLayout().getTypeStoreSize(type) > 8)
      refuseKernel(join("the type of argument ", argument.getArgNo()));
    Value *slot = field(arguments, 8 * argument.getArgNo());
    if (type->isIntegerTy(1))
      return b.CreateTrunc(b.CreateLoad(b.getInt8Ty(), slot), type);
    return b.CreateLoad(type, slot);
  }

  void checkTypes() const {
    auto check = [&](Type *type) {
      type = type->getScalarType();
      if (type->isFloatingPointTy() && !type->isHalfTy() && !type->isFloatTy() &&
          !type->isDoubleTy())
        refuseCurrent("a type in ");
    };
    check(current->getType());
    for (Value *operand : current->operands())
      check(operand->getType());
    // These let NVPTX and ptxas give other results than the host would.
    if (isa<FPMathOperator>(current) &&
        (current->hasApproxFunc() || current->hasAllowReciprocal() || current->hasAllowContract() ||
         current->hasAllowReassoc()))
      refuseCurrent("fast math in ");
  }

  void rewrite() {
    switch (current->getOpcode()) {
    case Instruction::Load:
      return rewriteAccess(current->hasMetadata(LLVMContext::MD_invariant_load)
                               ? Access::NonCoherentLoad
                               : Access::Load,
                           current->getType(), getLoadStoreAlignment(current));
    case Instruction::Store:
      return rewriteAccess(Access::Store, getLoadStoreType(current),
                           getLoadStoreAlignment(current));
    case Instruction::AtomicRMW:
      if (!current->getType()->isIntegerTy())
        refuseCurrent();
      return rewriteAccess(Access::Atomic, current->getType(),
                           cast<AtomicRMWInst>(current)->getAlign());
    case Instruction::AddrSpaceCast:
      return replace(b.CreateIntToPtr(addressOf(current->getOperand(0)), current->getType()));
    case Instruction::SDiv:
    case Instruction::UDiv:
    case Instruction::SRem:
    case Instruction::URem:
      return rewriteDivision();
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::AShr:
      return rewriteShift();
    case Instruction::FPToSI: // PTX saturates.
      return replaceWithIntrinsic(Intrinsic::fptosi_sat);
    case Instruction::FPToUI:
      return replaceWithIntrinsic(Intrinsic::fptoui_sat);
    case Instruction::BitCast:
      return rewriteBitCast();
    case Instruction::Select:
      return rewriteSelect();
    case Instruction::Call:
      return rewriteCall(*cast<CallInst>(current));
    case Instruction::Unreachable:
      callOut(reachUnreachable);
      return;
    case Instruction::FRem: // NVPTX computes x - trunc(x / y) * y, which is not exact.
      refuseCurrent();
    default:
      if (!isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, PHINode, FreezeInst,
               GetElementPtrInst, ExtractElementInst, InsertElementInst, ShuffleVectorInst,
               ExtractValueInst, InsertValueInst, BranchInst, SwitchInst, ReturnInst>(current))
        refuseCurrent();
    }
  }

  void rewriteAccess(Access access, Type *type, Align alignment) {
    unsigned pointerIndex = access == Access::Store ? 1 : 0;
    Value *pointer = current->getOperand(pointerIndex);
    auto space = Space(pointer->getType()->getPointerAddressSpace());
    Accessor accessor = accessorFor(access, kernel.getDataLayout().getTypeStoreSize(type));
    if (!accessor || !is_contained({Space::Generic, Space::Global, Space::Shared}, space))
      refuseCurrent();
    if (access == Access::Store)
      b.CreateAlignedStore(current->getOperand(0), operandSlot(0), Align(16));
    Value *bytes = callOut(accessor, addressOf(pointer), b.getInt64(alignment.value()),
                           b.getInt32(uint32_t(space)));
    if (access == Access::Atomic)
      current->setOperand(pointerIndex, bytes);
    else
      replace(access == Access::Store ? nullptr : b.CreateAlignedLoad(type, bytes, Align(1)));
  }

  /// A GPU does not trap. It leaves the result of a division by 0 open: here all bits are set.
  void rewriteDivision() {
    Type *type = current->getType();
    if (type->getScalarSizeInBits() > 64)
      refuseCurrent();
    Value *dividend = current->getOperand(0), *divisor = current->getOperand(1);
    Constant *zero = Constant::getNullValue(type), *ones = Constant::getAllOnesValue(type);
    if (auto *known = dyn_cast<ConstantInt>(divisor); known && known != zero && known != ones)
      return;
    auto opcode = Instruction::BinaryOps(current->getOpcode());
    Value *isZero = b.CreateICmpEQ(divisor, zero), *traps = isZero;
    if (opcode == Instruction::SDiv || opcode == Instruction::SRem) {
      Value *least = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
      traps = b.CreateOr(
          traps, b.CreateAnd(b.CreateICmpEQ(dividend, least), b.CreateICmpEQ(divisor, ones)));
    }
    Value *safe = b.CreateSelect(traps, ConstantInt::get(type, 1), divisor);
    replace(b.CreateSelect(isZero, ones, b.CreateBinOp(opcode, dividend, safe)));
  }

  /// PTX clamps the distance to the width, where hosts wrap it.
  void rewriteShift() {
    Value *value = current->getOperand(0), *distance = current->getOperand(1);
    if (isa<Constant>(distance))
      return;
    Type *type = current->getType();
    Value *last = ConstantInt::get(type, type->getScalarSizeInBits() - 1);
    auto opcode = Instruction::BinaryOps(current->getOpcode());
    Value *beyond =
        opcode == Instruction::AShr ? b.CreateAShr(value, last) : Constant::getNullValue(type);
    replace(b.CreateSelect(b.CreateICmpUGT(distance, last), beyond,
                           b.CreateBinOp(opcode, value, distance)));
  }

  /// A GPU's float arithmetic gives one NaN, 0x7FFFFFFF, which rounding by integer addition turns
  /// into -0. A host's NaNs would hide that.
  void rewriteBitCast() {
    Value *value = current->getOperand(0);
    if (value->getType()->isFloatTy() && current->getType()->isIntegerTy() && isArithmetic(value))
      replace(b.CreateSelect(b.CreateFCmpUNO(value, value), b.getInt32(0x7FFFFFFF),
                             b.CreateBitCast(value, current->getType())));
  }

  // LLVM's fast instruction selector knows neither a select of i1 nor integer extremes, and bounds
  // logic is full of both. Falling back to the usual one makes compiling about three times slower.
  void rewriteSelect() {
    if (!current->getType()->isIntegerTy(1))
      return;
    Value *ifTrue = b.CreateZExt(current->getOperand(1), b.getInt32Ty());
    Value *ifFalse = b.CreateZExt(current->getOperand(2), b.getInt32Ty());
    replace(b.CreateTrunc(b.CreateSelect(current->getOperand(0), ifTrue, ifFalse), b.getInt1Ty()));
  }
  void rewriteExtreme(const MinMaxIntrinsic &extreme) {
    Value *left = extreme.getLHS(), *right = extreme.getRHS();
    replace(b.CreateSelect(b.CreateICmp(extreme.getPredicate(), left, right), left, right));
  }

  void replaceWithIntrinsic(Intrinsic::ID id) {
    auto *call = dyn_cast<CallInst>(current);
    SmallVector<Value *> operands(call ? call->args() : current->operands());
    replace(b.CreateIntrinsic(current->getType(), id, operands));
  }

  void rewriteCall(CallInst &call) {
    auto operand = [&](unsigned index) { return call.getArgOperand(index); };
    switch (Intrinsic::ID id = call.getIntrinsicID()) {
    case Intrinsic::nvvm_read_ptx_sreg_tid_x:
      return replace(readRegister(offsetof(Registers, threadIndex)));
    case Intrinsic::nvvm_read_ptx_sreg_ctaid_x:
      return replace(readRegister(offsetof(Registers, blockIndex)));
    case Intrinsic::nvvm_read_ptx_sreg_ntid_x:
      return replace(readRegister(offsetof(Registers, threadCount)));
    case Intrinsic::nvvm_read_ptx_sreg_nctaid_x:
      return replace(readRegister(offsetof(Registers, blockCount)));

    case Intrinsic::nvvm_barrier_cta_sync_aligned_all:
      if (operand(0) != b.getInt32(0))
        refuseCurrent();
      return rewriteMeeting(barrier, {});
    case Intrinsic::nvvm_shfl_sync_bfly_i32:
    case Intrinsic::nvvm_shfl_sync_bfly_f32:
      if (operand(0) != b.getInt32(~0U))
        refuseCurrent("the mask of ");
      return rewriteMeeting(shuffleButterfly, call.args());
    case Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x2_b16:
    case Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_b16:
      callOut(loadMatrixRow, addressOf(operand(0)),
              b.getInt32(call.getType()->getStructNumElements()));
      return rewriteMeeting(distributeMatrices, {});
    case Intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32:
      return rewriteMeeting(mmaF16, call.args());
    case Intrinsic::nvvm_mma_m16n8k16_row_col_bf16:
      return rewriteMeeting(mmaBf16, call.args());
    case Intrinsic::nvvm_mma_m16n8k8_row_col_tf32:
      return rewriteMeeting(mmaTf32, call.args());

    case Intrinsic::nvvm_cp_async_cg_shared_global_16:
    case Intrinsic::nvvm_cp_async_cg_shared_global_16_s:
      return replace(callOut(copyAsync, addressOf(operand(0)), addressOf(operand(1)),
                             call.arg_size() > 2 ? operand(2) : b.getInt32(16)));
    case Intrinsic::nvvm_cp_async_commit_group:
      return replace(callOut(commitCopies));
    case Intrinsic::nvvm_cp_async_wait_group:
      return replace(callOut(waitForCopies, operand(0)));
    case Intrinsic::nvvm_cp_async_wait_all:
      return replace(callOut(waitForAllCopies));

    case Intrinsic::trap:
      return replace(callOut(trap));
    case Intrinsic::assume:
      return replace(callOut(assume, b.CreateZExt(operand(0), b.getInt32Ty())));
    case Intrinsic::experimental_noalias_scope_decl:
      return replace(nullptr);
    case Intrinsic::smax:
    case Intrinsic::smin:
    case Intrinsic::umax:
    case Intrinsic::umin:
      return rewriteExtreme(cast<MinMaxIntrinsic>(call));
    case Intrinsic::fmuladd:
      return replaceWithIntrinsic(Intrinsic::fma);
    case Intrinsic::maxnum: // PTX puts -0 below 0, which these two leave open.
      return replaceWithIntrinsic(Intrinsic::maximumnum);
    case Intrinsic::minnum:
      return replaceWithIntrinsic(Intrinsic::minimumnum);
    default:
      if (!isExact(id))
        refuseCurrent();
      return replaceWithIntrinsic(id);
    }
  }

  void rewriteMeeting(const Meeting &meeting, std::optional<User::op_range> operands) {
    if (operands)
      for (Use &operand : *operands)
        b.CreateStore(operand, operandSlot(operand.getOperandNo()));
    callOut(meet, constantPointer(&meeting), b.getInt32(sites++));

    Type *type = current->getType();
    auto result = [&](Type *part, unsigned index) {
      return b.CreateLoad(part, field(thread, offsetof(Registers, results) + 4 * index));
    };
    if (!type->isStructTy())
      return replace(type->isVoidTy() ? nullptr : result(type, 0));
    Value *all = PoisonValue::get(type);
    for (unsigned index = 0; index < type->getStructNumElements(); ++index)
      all = b.CreateInsertValue(all, result(type->getStructElementType(index), index), index);
    replace(all);
  }

  Function &kernel;
  Module &host;
  IRBuilder<> b;
  Value *thread = nullptr;
  Instruction *current = nullptr;
  SmallVector<Instruction *> replaced;
  uint32_t sites = 0;
};

} // namespace

bool retarget(Function &kernel, Module &host, StringRef name) {
  static_assert(offsetof(Thread, registers) == 0);
  return Retargeter(kernel, host).run(name);
}

} // namespace weft::emulator
