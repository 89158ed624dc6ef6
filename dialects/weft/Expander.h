// Builds ops from C++ expressions. Ops write their mask rules, expansions and gradients with it.
#pragma once

#include "dialects/weft/Shapes.h"

namespace weft::ir {

class Expander;

/// A tensor, or nothing. Only gradients use masked ones. Operators broadcast, and intersect masks.
class Expr {
public:
  Expr() = default;
  Expr(Expander &ops, mlir::Value value) : owner(&ops), tensor(value) {}

  explicit operator bool() const { return static_cast<bool>(tensor); }
  Expander &ops() const { return *owner; }
  mlir::Value value() const { return tensor; }
  mlir::Type dtype() const;
  Indices shape() const;
  int64_t rank() const;
  bool isMasked() const;
  /// For bools: whether it is a constant, and every element is `truth`.
  bool isAll(bool truth) const;

  /// A number of this dtype.
  Expr like(double number) const;
  Expr to(mlir::Type dtype) const;
  Expr reshape(llvm::ArrayRef<Index> sizes) const;
  Expr broadcastTo(llvm::ArrayRef<Index> sizes) const;
  Expr transpose(llvm::ArrayRef<int64_t> axes) const;
  Expr slice(int64_t axis, Index start, Index stop, int64_t step = 1) const;
  /// With masked elements, or else with `fill`, which has rank 0, or else with zeros.
  Expr pad(llvm::ArrayRef<Index> lows, llvm::ArrayRef<Index> highs, bool masksBorder = false,
           mlir::Value fill = {}) const;
  /// The tensor of which this is a view. It looks through a bounded number of views.
  Expr viewed() const;
  /// With axes of size 1 in front.
  Expr withRank(int64_t rank) const;
  Expr unsqueeze(int64_t axis) const;
  /// Without `axes`, which have size 1.
  Expr squeeze(llvm::ArrayRef<int64_t> axes) const;

private:
  Expander *owner = nullptr;
  mlir::Value tensor;
};

/// The op `name`, whose operands are all tensors.
Expr apply(llvm::StringRef name, llvm::ArrayRef<Expr> operands,
           llvm::ArrayRef<mlir::NamedAttribute> attributes = {});

inline Expr operator+(Expr a, Expr b) { return apply("add", {a, b}); }
inline Expr operator-(Expr a, Expr b) { return apply("sub", {a, b}); }
inline Expr operator*(Expr a, Expr b) { return apply("mul", {a, b}); }
inline Expr operator/(Expr a, Expr b) { return apply("div", {a, b}); }
inline Expr operator==(Expr a, Expr b) { return apply("eq", {a, b}); }
inline Expr operator!=(Expr a, Expr b) { return apply("ne", {a, b}); }
inline Expr operator<(Expr a, Expr b) { return apply("lt", {a, b}); }
inline Expr operator<=(Expr a, Expr b) { return apply("le", {a, b}); }
inline Expr operator&(Expr a, Expr b) { return apply("bitwise_and", {a, b}); }
inline Expr operator|(Expr a, Expr b) { return apply("bitwise_or", {a, b}); }
inline Expr operator~(Expr a) { return apply("bitwise_not", a); }
inline Expr operator-(Expr a) { return apply("neg", a); }
inline Expr operator+(Expr a, double b) { return a + a.like(b); }
inline Expr operator-(Expr a, double b) { return a - a.like(b); }
inline Expr operator-(double a, Expr b) { return b.like(a) - b; }
inline Expr operator*(Expr a, double b) { return a * a.like(b); }
inline Expr operator/(Expr a, double b) { return a / a.like(b); }
inline Expr operator==(Expr a, double b) { return a == a.like(b); }
inline Expr operator!=(Expr a, double b) { return a != a.like(b); }
inline Expr operator<(Expr a, double b) { return a < a.like(b); }
inline Expr operator>(Expr a, double b) { return a.like(b) < a; }
inline Expr where(Expr condition, Expr a, Expr b) { return apply("where", {condition, a, b}); }

/// Whether `op`, which may be null, is the op `name`. Elementwise ops have no class to ask for.
bool isNamed(mlir::Operation *op, llvm::StringRef name);

/// Counts through `axes` of `shape` in row-major order. Nothing if there are no axes.
Expr rowMajorPosition(llvm::ArrayRef<int64_t> axes, llvm::ArrayRef<Index> shape,
                      llvm::function_ref<Expr(int64_t axis)> indexAlong);

/// A tensor as its data, which may be anything where it is masked, and its mask.
struct Parts {
  Expr data;
  /// Nothing if all is valid. An operand's has the data's rank, and each size is 1 or the data's.
  /// A result's need only broadcast to the data.
  Expr mask = {};

  bool isAllMasked() const { return mask && mask.isAll(false); }
  /// The data, with `fill` where it is masked.
  Expr filled(Expr fill) const;
  Expr filled(double fill) const { return filled(data.like(fill)); }
  /// The mask even if all is valid, with the data's own size along `axes`.
  Expr maskAlong(llvm::ArrayRef<int64_t> axes) const;
  Expr wholeMask() const;
  /// With the same change of shape to the data and the mask.
  Parts changed(llvm::function_ref<Expr(Expr)> change) const {
    return {change(data), mask ? change(mask) : Expr()};
  }
};

/// For masks, either of which may be nothing.
Expr both(Expr a, Expr b);
Expr either(Expr a, Expr b);

/// A list of sizes in the form that ops take.
struct MixedList {
  MixedList(Builder &builder, llvm::ArrayRef<Index> entries);
  llvm::SmallVector<int64_t> numbers;
  llvm::SmallVector<mlir::Value> values;
};

/// Equal expressions give one value. The ops that it replaces are left unused, and go with
/// `shapes`.
class Expander {
public:
  explicit Expander(Shapes &shapes) : shapes(shapes), builder(*shapes.builder()) {}

  /// New ops go before `op`, as parts of it.
  void moveTo(mlir::Operation *op);
  /// Says what the current op's result is from now on.
  void replaceWith(Parts parts);

  Expr of(mlir::Value plain) { return {*this, plain}; }
  Parts partsOf(mlir::Value tensor);

  /// The result's shape follows from the operands, and so does its dtype for most ops.
  template <typename Op, typename... Args>
  Expr make(mlir::Type dtype, Args &&...args) {
    return finish(
        Op::create(builder, mlir::RankedTensorType::get({}, dtype), std::forward<Args>(args)...));
  }
  /// A copy of the current op with these as its first operands, as `change` leaves it.
  Expr again(llvm::ArrayRef<Expr> operands,
             llvm::function_ref<void(mlir::Operation *)> change = nullptr);
  /// Gives a new op its type, and folds it.
  Expr finish(mlir::Operation *op);

  /// Of rank 0. An integer dtype saturates.
  Expr number(mlir::Type dtype, double value);
  Expr truth(bool value) { return number(builder.getI1Type(), value ? 1 : 0); }
  Expr size(Index value);
  /// Each index along `axis`, which has `size`. The other axes have size 1.
  Expr iota(mlir::Type dtype, int64_t rank, int64_t axis, Index size);

  /// `input`, but the current op fails as it runs unless `holds`, which has the same shape or more.
  Expr check(Expr input, Expr holds, const llvm::Twine &message, llvm::ArrayRef<Index> values);
  /// `mask` in the form that Parts promises for an operand.
  Expr align(Expr mask, llvm::ArrayRef<Index> shape);
  /// One mask for two that must be equal: either if that is proved, and else one that is checked.
  Expr sameMask(Parts a, Parts b);

  Shapes &shapes;
  Builder &builder;
  /// Whether to use no formula that trades accuracy for speed.
  bool isPrecise = false;
  /// For each `concat` whose gradient has been asked for: where its operands start, and the end.
  llvm::DenseMap<mlir::Operation *, Indices> operandStarts;

private:
  /// The values that `mask` is known to equal once all are broadcast, itself among them.
  llvm::SmallVector<mlir::Value> equalsOf(Expr mask);

  mlir::Operation *current = nullptr;
  llvm::DenseMap<mlir::Value, Parts> masked;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value>> equals;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Value>, Expr> checked;
};

} // namespace weft::ir
