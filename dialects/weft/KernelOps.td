// Ops that passes make. They print and parse, but a graph may not hold them, and they may change
// between releases.
#ifndef WEFT_KERNEL_OPS_TD
#define WEFT_KERNEL_OPS_TD

include "dialects/weft/Base.td"

def Weft_RequireOp : Weft_Op<"require", [Weft_Internal]> {
  let summary = "Fails the call unless a condition on sizes holds";
  let description = [{
    Each `{}` in the message stands for the next of the values. A `late` one is on what a kernel
    found, and waits until the call runs.
  }];
  let arguments = (ins I1:$condition, Variadic<Index>:$values, StrAttr:$message, UnitAttr:$late);
  let assemblyFormat = "(`late` $late^)? $condition `,` $message (`(` $values^ `)`)? attr-dict";
}

def Weft_Home : Weft_Enum<"Home", "the memory that holds a kernel's result",
    ["Output", "Arena", "Constants", "Tile"], ["output", "arena", "constants", "tile"]>;

def Weft_KernelOp : Weft_Op<"kernel", [Weft_Internal, RecursiveMemoryEffects, SingleBlock,
                                       NoRegionArguments]> {
  let summary = "Ops that run as one loop nest";
  let description = [{
    The region holds maps and at most one anchor, and only what it yields is stored. `reason` says
    why that is. A `constant` kernel runs once, before the first call. The memory plan sets `home`
    and `slot`: the output's number, or a part of the arena that kernels use in turn. With `gpu`, it
    runs on the GPU with that ordinal, and its result is there.

    Neighbouring kernels with one `group` run together, a tile of rows at a time. The rows are the
    slices of the group's first `reduce`, and `rows` has an entry for each axis of its input: the axis
    of this kernel's result that runs with it, or -1. A result that only its group reads lives in
    the `tile`. A group with no `reduce` is a conv and the depthwise conv that reads it, and its `rows`
    are for the axes of the second's input.
  }];
  let arguments = (ins Weft_LayoutAttr:$layout, StrAttr:$reason, UnitAttr:$constant,
      OptionalAttr<Weft_Home>:$home, OptionalAttr<I64Attr>:$slot,
      OptionalAttr<I64Attr>:$group, OptionalAttr<DenseI64ArrayAttr>:$rows, OptionalAttr<I64Attr>:$gpu);
  let results = (outs Weft_Tensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`constant` $constant^)? qualified($layout) (`on` `gpu` $gpu^)? (`in` $home^ $slot)?
    (`group` $group^ `rows` custom<Array>($rows))? `because` $reason $region
    attr-dict `:` type($result)
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The value that is stored.
    ::mlir::Value root();
    /// The op that owns the loops, or null where they are the plain parallel ones.
    AnchorOp anchor(Shapes &shapes);
    Place place() { return placeOf(getGpu()); }
    /// The arguments, the constants in memory and the other kernels' results that it reads.
    ::llvm::SetVector<::mlir::Value> inputs();
  }];
}

def Weft_YieldOp : Weft_Op<"yield", [Weft_Internal, Pure, Terminator, HasParent<"KernelOp">]> {
  let summary = "Gives a kernel's result";
  let arguments = (ins Weft_Tensor:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Weft_TransferOp : Weft_TensorOp<"transfer", [Weft_Internal, Weft_Expands,
    DeclareOpInterfaceMethods<Weft_AnchorOpInterface, ["takesEpilogue"]>]> {
  let summary = "A copy from another device to the GPU with an ordinal, or else to the host";
  let arguments = (ins Weft_Tensor:$input, OptionalAttr<I64Attr>:$gpu, UnitAttr:$non_blocking);
  let assemblyFormat = "$input (`to` `gpu` $gpu^)? (`non_blocking` $non_blocking^)?" # types;
  let hasFolder = 1;
}

def Weft_PackFilterOp : Weft_MapOp<"pack_filter", [Weft_Internal], ["preferredOrder"]> {
  let summary = "A filter in the order in which a register tile reads it";
  let description = [{
    (O, I, kernel...) becomes (groups, blocks, I, kernel..., block) in the dtype that accumulates.
    Each group's output channels are cut into blocks, and the last block is filled with zeros. The
    first `batch` axes come before all these, and stay as they are. With `pairs`, the 32 bits of an
    element are the `bf16` weights for two input channels, and there are half as many.
  }];
  let arguments = (ins Weft_Tensor:$filter, ConfinedAttr<I64Attr, [IntPositive]>:$groups,
      ConfinedAttr<I64Attr, [IntPositive]>:$block, DefaultValuedAttr<I64Attr, "0">:$batch,
      UnitAttr:$pairs);
  let assemblyFormat = [{
    $filter `groups` `=` $groups `block` `=` $block (`batch` `=` $batch^)? (`pairs` $pairs^)?
  }] # types;
}

def Weft_AllFiniteOp : Weft_TensorOp<"all_finite", [Weft_Internal,
    DeclareOpInterfaceMethods<Weft_AnchorOpInterface>], ["preferredOrder"]> {
  let summary = "A bool of rank 0: whether no element is NaN or infinite. It needs no scratch.";
  let arguments = (ins Weft_Plain:$input);
  let assemblyFormat = "$input" # types;
}

def Weft_ConvLanes : Weft_Enum<"ConvLanes", "what the lanes of a vector hold",
    ["Channels", "Width", "Groups"], ["channels", "width", "groups"]>;

def Weft_PackedConvOp : Weft_TensorOp<"packed_conv", [Weft_Internal, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<Weft_AnchorOpInterface>], ["preferredOrder"]> {
  let summary = "An unpadded convolution of (batch..., C, spatial...) with a packed filter";
  let description = [{
    The result is in the dtype that accumulates, and has `channels` output channels. The filter
    may have the batch axes too, each of size 1 or the input's. Where the bool `needed` is false, the
    result may be anything.

    `transformed` is the filter for Winograd's algorithm, as (groups, blocks, points, I, pieces...,
    block). Along each axis, that computes `outputs` pixels at a time from `taps` taps at a time.
    Along those that are `doubled`, each input at an odd index equals the next. A task's tile is
    2^`tile_scale` times the usual one. With `pairs`, the input is `bf16`, the filter is packed in
    pairs, and a subnormal number may count as 0.

    The input has `low` and `high` zeros at the ends of each spatial axis. Their products are skipped if
    the bool `finite` says that every weight is.
  }];
  let extraClassDeclaration = [{
    int64_t channelAxis() { return getInput().getType().getRank() - 1 - std::ssize(getStrides()); }
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Tensor:$filter, Index:$channels,
      Optional<Weft_Tensor>:$needed, Optional<Weft_Tensor>:$transformed, Optional<Weft_Tensor>:$finite,
      DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations, Weft_ConvLanes:$lanes,
      OptionalAttr<DenseI64ArrayAttr>:$outputs, OptionalAttr<DenseI64ArrayAttr>:$taps,
      OptionalAttr<DenseBoolArrayAttr>:$doubled,
      DefaultValuedAttr<ConfinedAttr<I64Attr, [IntMinValue<-3>, IntMaxValue<3>]>, "0">:$tile_scale,
      UnitAttr:$pairs, OptionalAttr<DenseI64ArrayAttr>:$low, OptionalAttr<DenseI64ArrayAttr>:$high);
  let assemblyFormat = [{
    $input `,` $filter `,` $channels (`needed` $needed^)?
    `strides` `=` $strides `dilations` `=` $dilations
    `lanes` `=` $lanes (`pairs` $pairs^)? (`winograd` $transformed^)? (`finite` $finite^)?
  }] # types;
}

def Weft_PackTilesOp : Weft_MapOp<"pack_tiles", [Weft_Internal], ["preferredOrder"]> {
  let summary = "A filter as the tiles that a GPU's blocks copy to their shared memory";
  let description = [{
    (O, I, kernel...) becomes (blocks, stages, steps, block, unit). Each group's output channels are
    cut into blocks. A unit is 16 bytes of input channels. A stage has `units` of them for each tap
    along the last `folded` axes, and these are its steps. Zeros fill what is left over. The first
    `batch` axes come before all these, and stay as they are.
  }];
  let arguments = (ins Weft_Plain:$filter, ConfinedAttr<I64Attr, [IntPositive]>:$groups,
      ConfinedAttr<I64Attr, [IntPositive]>:$block, ConfinedAttr<I64Attr, [IntPositive]>:$units,
      I64Attr:$folded, I64Attr:$batch);
  let assemblyFormat = [{
    $filter `groups` $groups `block` $block `units` $units `folded` $folded `batch` $batch
  }] # types;
}

def Weft_TiledConvOp : Weft_TensorOp<"tiled_conv", [Weft_Internal, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<Weft_AnchorOpInterface>], ["preferredOrder"]> {
  let summary = "As `packed_conv`, on a GPU, with a filter from `pack_tiles`";
  let description = [{
    A block computes a `tile` of the result, which has a size for each batch axis and each spatial one.
    With `tensor_cores`, `f32` operands are rounded to TF32.
  }];
  let extraClassDeclaration = [{
    int64_t channelAxis() { return getInput().getType().getRank() - 1 - std::ssize(getStrides()); }
  }];
  let arguments = (ins Weft_Plain:$input, Weft_Plain:$filter, Index:$channels, Variadic<Index>:$kernel,
      Optional<Weft_Plain>:$needed, DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
      ConfinedAttr<I64Attr, [IntPositive]>:$groups, DenseI64ArrayAttr:$tile,
      ConfinedAttr<I64Attr, [IntPositive]>:$units, I64Attr:$folded, UnitAttr:$tensor_cores, I64Attr:$gpu);
  let assemblyFormat = [{
    $input `,` $filter `,` $channels `kernel` `[` $kernel `]` (`needed` $needed^)? `strides` $strides
    `dilations` $dilations `groups` $groups `tile` $tile `units` $units `folded` $folded
    (`tensor_cores` $tensor_cores^)? `on` `gpu` $gpu
  }] # types;
}

#endif
