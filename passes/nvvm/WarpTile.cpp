// Lane 4g + t has every eighth row from g. With plain arithmetic it has every fourth column from t.
// On tensor cores it has the columns 2t and 2t + 1 of every eight, as `mma.sync` lays them out. One
// such instruction takes two steps, for 16 rows and 8 columns, whatever the dtype.

#include "passes/nvvm/WarpTile.h"

#include "dialects/weft/Convs.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace weft::ir::nvvm {

/// Of two steps each. Within these, the loads for one overlap the products of another.
static constexpr int64_t maxUnrolledPairs = 9;

/// The tensor cores cut an f32's low bits off, so adding half of the last that stays rounds it.
/// `cvt.rna` assembles to the same two instructions, but takes the largest values to infinity,
/// which would then give NaN with a weight of 0.
static Value roundForTf32(Builder &builder, Value bits) {
  Type f32 = builder.getF32Type();
  Value size = builder.pure<math::AbsFOp>(builder.pure<arith::BitcastOp>(f32, bits));
  Value staysFinite =
      builder.pure<arith::CmpFOp>(arith::CmpFPredicate::OLT, size, builder.real(f32, 0x1.ffep127));
  Value raised = builder.pure<arith::AddIOp>(bits, builder.integer(bits.getType(), 0x1000));
  return builder.pure<arith::SelectOp>(staysFinite, raised, bits);
}

WarpTile::WarpTile(const ConvTiles &tiles, Thread &thread, const SharedArray &stages)
    : tiles(tiles), builder(thread.builder), stages(stages), unit(unitSize(tiles.dtype)),
      lane(thread.number % warpSize) {
  Index warp = thread.number / warpSize;
  int64_t across = tiles.columns / tiles.warpColumns();
  firstRow = warp / across * tiles.warpRows();
  firstColumn = warp % across * tiles.warpColumns();

  Indices strides = rowMajorStrides(tiles.patch());
  for (auto [stride, axis] : llvm::zip_equal(strides, tiles.axes))
    stride = stride * axis.step();
  for (int64_t row = 0; row < tiles.warpRows(); row += tiles.usesTensorCores ? 16 : 8) {
    Index own = firstRow + row + (tiles.usesTensorCores ? lane % 16 : lane / 4);
    pixels.push_back(dot(delinearize(own, tiles.tile()), strides));
  }
}

Scalars WarpTile::zeros() const {
  return Scalars(tiles.warpRows() * tiles.warpColumns() / warpSize,
                 Scalar::constant(builder, arithmeticType(tiles.dtype), 0));
}

std::pair<Index, Index> WarpTile::placeOf(int64_t sum) const {
  Index row = firstRow + lane / 4;
  if (!tiles.usesTensorCores) {
    int64_t across = tiles.warpColumns() / 4;
    return {row + sum / across * 8, firstColumn + lane % 4 + sum % across * 4};
  }
  int64_t across = tiles.warpColumns() / 8, product = sum / 4;
  return {row + product / across * 16 + sum / 2 % 2 * 8,
          firstColumn + lane % 4 * 2 + product % across * 8 + sum % 2};
}

/// From a pixel's place in the patch to the unit that `step` multiplies.
Index WarpTile::patchOffset(Index step) const {
  Indices sizes, strides = rowMajorStrides(tiles.patch());
  for (auto [stride, axis] : llvm::zip_equal(strides, tiles.axes)) {
    sizes.push_back(axis.taps);
    stride = stride * axis.dilation;
  }
  sizes.push_back(tiles.units);
  strides.push_back(tiles.pitch());
  return dot(delinearize(step, sizes), strides);
}

Scalars WarpTile::addStep(Scalars sums, Index start, Index step) const {
  auto loadUnit = [&](Index place) {
    return llvm::map_to_vector(llvm::seq(unit),
                               [&](int64_t next) { return stages.load(place * unit + next); });
  };
  auto rows = llvm::map_to_vector<0>(
      pixels, [&](Index pixel) { return loadUnit(start + patchOffset(step) + pixel); });
  int64_t across = tiles.warpColumns() / 4;
  for (int64_t column : llvm::seq(across)) {
    Scalars weights = loadUnit(start + firstColumn + lane % 4 + step * tiles.columns +
                               tiles.filterStart() + column * 4);
    for (auto [row, values] : llvm::enumerate(rows))
      for (auto [value, weight] : llvm::zip_equal(values, weights))
        sums[row * across + column] = multiplyAdd(value, weight, sums[row * across + column]);
  }
  return sums;
}

/// Each matrix is eight units, at the places that eight neighbouring lanes give. Gives this lane's
/// word of each, in the type that `mma.sync` takes.
SmallVector<Value> WarpTile::loadMatrices(Index place, int count) const {
  MLIRContext *context = builder.getContext();
  Type word = builder.getI32Type();
  Value loaded = NVVM::LdMatrixOp::create(
      builder, LLVM::LLVMStructType::getLiteral(context, SmallVector<Type>(count, word)),
      stages.address(place * unit), count, NVVM::MMALayout::row,
      NVVM::LdStMatrixShapeAttr::get(context, 8, 8), NVVM::LdStMatrixEltType::B16);
  return llvm::map_to_vector(llvm::seq<int64_t>(count), [&](int64_t matrix) -> Value {
    Value own = LLVM::ExtractValueOp::create(builder, loaded, matrix);
    if (tiles.dtype.isF16())
      return LLVM::BitcastOp::create(builder, VectorType::get(2, tiles.dtype), own);
    if (tiles.dtype.isBF16())
      return own;
    return roundForTf32(builder, own);
  });
}

Scalars WarpTile::addTwoSteps(Scalars sums, Index start, Index pair, bool lacksSecond) const {
  // Lanes 0 to 15 give the rows' first step, and the others their second.
  Index second = lacksSecond ? 0 : lane / 16;
  Index offset = tiles.units == 1 ? patchOffset(pair * 2 + second)
                                  : patchOffset(pair * 2) + second * tiles.pitch();
  auto rows = llvm::map_to_vector<0>(
      pixels, [&](Index pixel) { return loadMatrices(start + pixel + offset, 4); });

  // Each 16 lanes give both steps of eight columns.
  int64_t across = tiles.warpColumns() / 8;
  Index place = start + firstColumn + lane % 8 + (across > 1 ? lane / 16 * 8 : 0) +
                (lacksSecond ? 0 : lane / 8 % 2 * tiles.columns) + pair * 2 * tiles.columns +
                tiles.filterStart();
  SmallVector<Value> columns;
  for (int64_t column = 0; column < across; column += 2)
    columns.append(loadMatrices(place + column * 8, across > 1 ? 4 : 2));
  if (lacksSecond) {
    Value zero = LLVM::ZeroOp::create(builder, columns[0].getType());
    for (SmallVector<Value> &row : rows)
      row[2] = row[3] = zero;
    for (int64_t column : llvm::seq(across))
      columns[2 * column + 1] = zero;
  }

  NVVM::MMATypes type = tiles.dtype.isF16()    ? NVVM::MMATypes::f16
                        : tiles.dtype.isBF16() ? NVVM::MMATypes::bf16
                                               : NVVM::MMATypes::tf32;
  Type f32 = builder.getF32Type();
  Type result = LLVM::LLVMStructType::getLiteral(builder.getContext(), SmallVector<Type>(4, f32));
  for (auto [number, row] : llvm::enumerate(rows)) {
    for (int64_t column : llvm::seq(across)) {
      auto own = MutableArrayRef(sums).slice((number * across + column) * 4, 4);
      Value next = NVVM::MmaOp::create(builder, result, row, ArrayRef(columns).slice(2 * column, 2),
                                       partsOf(own), ArrayRef<int64_t>{16, 8, 2 * unit},
                                       std::nullopt, std::nullopt, std::array{type, type},
                                       std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
      for (int64_t part : llvm::seq(4))
        own[part] = {builder, f32, LLVM::ExtractValueOp::create(builder, next, part)};
    }
  }
  return sums;
}

Scalars WarpTile::addStage(Scalars sums, Index start) const {
  if (!tiles.usesTensorCores)
    return emitSteps(builder, tiles.steps(), sums, [&](Index step, Scalars sofar) {
      return addStep(std::move(sofar), start, step);
    });
  int64_t pairs = tiles.steps() / 2, unrolled = maxUnrolledPairs;
  while (pairs % unrolled != 0)
    --unrolled;
  sums = emitSteps(builder, pairs / unrolled, sums, [&](Index outer, Scalars sofar) {
    for (int64_t inner : llvm::seq(unrolled))
      sofar = addTwoSteps(sofar, start, outer * unrolled + inner, /*lacksSecond=*/false);
    return sofar;
  });
  return tiles.steps() % 2 == 0 ? sums : addTwoSteps(sums, start, pairs, /*lacksSecond=*/true);
}

} // namespace weft::ir::nvvm
