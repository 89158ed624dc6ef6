// What masks, reductions and matrix products expand to. A graph may not hold these ops, and they
// may change between releases.
#ifndef WEFT_PRIMITIVE_OPS_TD
#define WEFT_PRIMITIVE_OPS_TD

include "dialects/weft/Base.td"
include "dialects/weft/SamplingOps.td"

class Weft_InternalAnchorOp<string mnemonic, list<string> overrides = []>
    : Weft_TensorOp<mnemonic, [Weft_Internal,
                               DeclareOpInterfaceMethods<Weft_AnchorOpInterface, overrides>],
                    overrides>;

def Weft_Combiner : Weft_Enum<"Combiner", "how two values become one",
    ["Add", "Mul", "Max", "Min"], ["add", "mul", "max", "min"]>;

def Weft_ReduceOp : Weft_MapOp<"reduce", [Weft_Internal,
    DeclareOpInterfaceMethods<Weft_AnchorOpInterface, ["ownsLoops"]>], ["cost"]> {
  let summary = "Combines the elements along some axes, which stay with size 1";
  let description = [{
    The result has the input's dtype, or is the `i64` sum of `i32` values of 8 bits at most. Where
    the bool `needed` is false, the result may be anything. An `unrolled` one is a map.
  }];
  let arguments = (ins Weft_Combiner:$combiner, Weft_Plain:$input, Optional<Weft_Plain>:$needed,
      DenseI64ArrayAttr:$axes, UnitAttr:$unrolled);
  let assemblyFormat = [{
    $combiner $input (`needed` $needed^)? `axes` `=` $axes (`unrolled` $unrolled^)?
  }] # types;
}

def Weft_RunningSumOp : Weft_InternalAnchorOp<"running_sum"> {
  let summary = "The sum of each element and those before it along an axis";
  let arguments = (ins Weft_Plain:$input, I64Attr:$axis);
  let assemblyFormat = "$input `axis` `=` $axis" # types;
}

def Weft_KthOp : Weft_InternalAnchorOp<"kth"> {
  let summary = "The element that has `rank` others before it, once its slice is sorted";
  let description = "`rank` is an `i64` that broadcasts to the result, which keeps the axes.";
  let arguments = (ins Weft_Plain:$input, Weft_Plain:$rank, DenseI64ArrayAttr:$axes);
  let assemblyFormat = "$input `,` $rank `axes` `=` $axes" # types;
}

def Weft_ArgsortOp : Weft_InternalAnchorOp<"argsort"> {
  let summary = "The `i64` indices of the first `count` elements along an axis, after a stable sort";
  let description = [{
    NaN is the largest. Floats where the bool `valid`, which broadcasts to them, is false come last.
  }];
  let arguments = (ins Weft_Plain:$input, Optional<Weft_Plain>:$valid, Index:$count, I64Attr:$axis,
      UnitAttr:$descending);
  let assemblyFormat = [{
    $input (`valid` $valid^)? `first` $count `axis` `=` $axis (`descending` $descending^)?
  }] # types;
}

def Weft_TakeOp : Weft_MapOp<"take", [Weft_Internal]> {
  let summary = "What lies at `places`, which are `i64`, along an axis that is not empty";
  let description = "There is a place for each slice of the result, or one for each element.";
  let arguments = (ins Weft_Plain:$input, Weft_Plain:$places, I64Attr:$axis);
  let assemblyFormat = "$input `at` $places `axis` `=` $axis" # types;
}

def Weft_PutOp : Weft_InternalAnchorOp<"put", ["takesEpilogue", "preferredOrder"]> {
  let summary = "The input, with `values` combined into it at their places along an axis";
  let description = [{
    `places` are as for `take`, whose result `values` stands for. With no combiner, the last value stays.
  }];
  let arguments = (ins Weft_Plain:$input, Weft_Plain:$places, Weft_Plain:$values, I64Attr:$axis,
      OptionalAttr<Weft_Combiner>:$combiner);
  let assemblyFormat = "$values `into` $input `at` $places `axis` `=` $axis (`by` $combiner^)?" # types;
}

def Weft_WindowsOp : Weft_MapOp<"windows", [Weft_Internal], ["preferredOrder"]> {
  let summary = "The windows of an image, as (N, C, windows..., taps...)";
  let description = "`sizes` are those after N and C. Every tap must be inside the image.";
  let arguments = (ins Weft_Plain:$input, Variadic<Index>:$sizes, DenseI64ArrayAttr:$strides,
      DenseI64ArrayAttr:$dilations);
  let assemblyFormat = "$input ` ` `[` $sizes `]` `strides` $strides `dilations` $dilations" # types;
}

def Weft_WindowReduceOp : Weft_InternalAnchorOp<"window_reduce", ["preferredOrder"]> {
  let summary = "A `reduce` over the taps of `windows`, one axis at a time";
  let description = "The result is (N, C, `sizes`...). Every tap must be inside the image.";
  let arguments = (ins Weft_Combiner:$combiner, Weft_Plain:$input, Variadic<Index>:$sizes,
      DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations);
  let assemblyFormat = [{
    $combiner $input ` ` `[` $sizes `]` `window` $window `strides` $strides `dilations` $dilations
  }] # types;
}

def Weft_UnpoolOp : Weft_TensorOp<"unpool", [Weft_Internal, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<Weft_AnchorOpInterface>], ["preferredOrder"]> {
  let summary = "Adds each element of `dy` at every tap of its window, or at the largest of `input`";
  let description = [{
    All are (N, C, spatial...). `input` and the bool `valid` are padded, and the result, of `sizes`, is
    what follows the `low` padding.
  }];
  let arguments = (ins Weft_Plain:$dy, Optional<Weft_Plain>:$input, Optional<Weft_Plain>:$valid,
      Variadic<Index>:$sizes, DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides,
      DenseI64ArrayAttr:$dilations, DenseI64ArrayAttr:$low);
  let assemblyFormat = [{
    $dy (`input` $input^)? (`valid` $valid^)? `to` `[` $sizes `]` `window` $window `strides` $strides
    `dilations` $dilations `low` $low
  }] # types;
}

def Weft_CorrelateOp : Weft_InternalAnchorOp<"correlate", ["preferredOrder"]> {
  let summary = "The gradient of an unpadded convolution for its filter, in parts that add up to it";
  let description = "The operands are (N, C, spatial...), and the result (parts, O, I, kernel...).";
  let arguments = (ins Weft_Plain:$input, Weft_Plain:$dy, Index:$parts, Variadic<Index>:$kernel,
      DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations, I64Attr:$groups);
  let assemblyFormat = [{
    $input `,` $dy `in` $parts `kernel` `[` $kernel `]` `strides` $strides `dilations` $dilations
    `groups` $groups
  }] # types;
}

def Weft_BatchMatmulOp : Weft_InternalAnchorOp<"batch_matmul", ["preferredOrder"]> {
  let summary = "The product of float matrices, in the dtype that accumulates";
  let description = [{
    The operands have one rank. Each batch axis of `y` has size 1 or that of `x`.
  }];
  let arguments = (ins Weft_Plain:$x, Weft_Plain:$y);
  let assemblyFormat = "operands" # types;
}

def Weft_CheckOp : Weft_MapOp<"check", [Weft_Internal], ["cost"]> {
  let summary = "The input, but fails the call unless every element of `holds` is true";
  let description = [{
    Both have one shape. Each `{}` in the message stands for the next of the values. Fusion sees to
    it that one kernel computes every element.
  }];
  let arguments = (ins Weft_Plain:$input, Weft_Plain:$holds, Variadic<Index>:$values,
      StrAttr:$message);
  let assemblyFormat = "$input `,` $holds `,` $message (`(` $values^ `)`)?" # types;
}

def Weft_OnlyWhereOp : Weft_MapOp<"only_where", [Weft_Internal]> {
  let summary = "The input where the bool `needed` is true, and anything elsewhere";
  let description = "Lets the conv or matrix product before it skip whole tiles.";
  let arguments = (ins Weft_Plain:$input, Weft_Plain:$needed);
  let assemblyFormat = "operands" # types;
}

def Weft_RepackOp : Weft_MapOp<"repack", [Weft_Internal], ["preferredOrder"]> {
  let summary = "The input, stored channels-last";
  let arguments = (ins Weft_Plain:$input);
  let assemblyFormat = "operands" # types;
}

def Weft_SampleMaskOp : Weft_MapOp<"sample_mask", [Weft_Internal], ["cost"]> {
  let summary = "Whether `grid_sample` would read only valid pixels, for an image under this mask";
  let arguments = (ins Weft_Plain:$input, Weft_Plain:$grid, Weft_SampleMode:$mode,
      Weft_SamplePadding:$padding, Weft_GridKind:$grid_kind, UnitAttr:$align_corners,
      TypeAttr:$coordinates, OptionalAttr<DenseI64ArrayAttr>:$derivative);
  let assemblyFormat = [{
    $input `,` $grid $mode $padding $grid_kind (`align_corners` $align_corners^)? `in` $coordinates
    (`derivative` custom<Array>($derivative)^)?
  }] # types;
}

#endif
