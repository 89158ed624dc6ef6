#include "dialects/nest/Ops.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

#include "dialects/nest/Dialect.cpp.inc"
#include "dialects/nest/Enums.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/nest/Ops.cpp.inc"

namespace weft::nest {

void NestDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/nest/Ops.cpp.inc"
      >();
}

LogicalResult ForEachOp::verify() {
  size_t rank = getExtents().size();
  if (getLeast().size() != rank || getUsual().size() != rank ||
      getBody()->getNumArguments() != rank ||
      !llvm::all_of(getBody()->getArgumentTypes(), llvm::IsaPred<IndexType>))
    return emitOpError("needs a least, a usual and an index argument for each extent");
  return success();
}

LogicalResult LaunchOp::verify() {
  auto types = getBody()->getArgumentTypes();
  if (types.size() != 2 || !types[0].isIndex() || !isa<LLVM::LLVMPointerType>(types[1]))
    return emitOpError("body must take an index and a pointer");
  return success();
}

LogicalResult GridOp::verify() {
  auto types = getBody()->getArgumentTypes();
  if (types.size() != 3 || !types[0].isIndex() || !types[1].isIndex() ||
      !isa<LLVM::LLVMPointerType>(types[2]))
    return emitOpError("body must take two indices and a pointer");
  return success();
}

OpFoldResult FoldOp::fold(FoldAdaptor) {
  auto index = getConstantIntValue(getIndex()), size = getConstantIntValue(getSize());
  if (size && *size <= 1)
    return IntegerAttr::get(getType(), 0);
  if (index == 0 || (index && size && *index >= 0 && *index < *size))
    return getIndex();
  return {};
}

OpFoldResult InsideOp::fold(FoldAdaptor) {
  auto index = getConstantIntValue(getIndex()), size = getConstantIntValue(getSize());
  if (size == 0 || (index && *index < 0))
    return BoolAttr::get(getContext(), false);
  return index && size ? BoolAttr::get(getContext(), *index < *size) : nullptr;
}

} // namespace weft::nest
