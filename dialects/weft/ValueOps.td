// Constants, conversion, and sizes as values.
#ifndef WEFT_VALUE_OPS_TD
#define WEFT_VALUE_OPS_TD

include "dialects/weft/Base.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Weft_ConstantOp : Weft_TensorOp<"constant", [ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor known at compile time";
  let description = [{
    Work that depends on constants alone, such as packing a filter, is done once, before the first
    call. A `conv` is the exception, and runs on each call.

    A large value is better as a `dense_resource`, which the compiler never copies. Its blob holds the
    elements in row-major order, little-endian, with a byte for each bool.

    - (C1) The value is a `dense` or a `dense_resource` attribute.
    - (C2) A resource has a blob, of the size that the type gives.

    ```mlir
    %c = weft.constant dense<[1.0, 10.0, 100.0]> : tensor<3xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let assemblyFormat = "attr-dict $value";
  let extraClassDeclaration = [{
    /// False if it has one value, which is then a part of the code.
    bool isInMemory();
    /// Null for a `dense` value.
    ::mlir::DenseResourceElementsAttr resource();
  }];
  let hasFolder = 1;
}

def Weft_MemoryFormat : Weft_Enum<"MemoryFormat", "memory format",
    ["Preserve", "Contiguous", "ChannelsLast"], ["preserve", "contiguous", "channels_last"]>;

def Weft_ToOp : Weft_MapOp<"to", [Weft_Differentiable, Weft_Expands], ["cost", "preferredOrder"]> {
  let summary = "Converts the dtype, the device or the memory format";
  let description = [{
    The result's type gives the dtype.

    | conversion | rule |
    |---|---|
    | to bool | true unless 0; NaN is true |
    | float to integer | truncates and saturates; NaN gives 0 |
    | integer to integer | keeps the low bits |
    | to a float | rounds once, to nearest even |
    | complex to real | drops the imaginary part |

    `memory_format` changes no value. It sets the layout in which the result is stored, and that of
    the graph's outputs that follow from it through ops that keep their axes. With nothing to
    change and no `copy`, the op folds away.

    | device | meaning |
    |---|---|
    | `"cpu"`, `"cpu:0"` | The host |
    | `"cuda:1"` | The GPU with that ordinal |
    | `"cuda"` | The GPU that the graph is compiled for, or else `"cuda:0"` |
    | `"default"` | The device that the graph is compiled for |

    An op runs where its operands are, and they must be on one device. Values that depend on constants
    alone, and CPU tensors of rank 0, go with any. A copy that changes nothing folds away, and a cast
    beside a copy runs on the side that moves fewer bytes.

    With `non_blocking`, a copy between a GPU and an input or an output of the graph is in stream order,
    and the call does not wait for it. Pinned memory must then be left alone until the stream has
    passed the copy. Pageable memory is safe at once.

    - (C1) `channels_last` needs rank 3 or more.
    - (C2) `device`, if given, is one of those above.

    ```mlir
    %y = weft.to %x memory_format = channels_last : (tensor<1x3x8x8xui8>) -> tensor<1x3x8x8xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input,
      DefaultValuedAttr<Weft_MemoryFormat, "MemoryFormat::Preserve">:$memory_format,
      OptionalAttr<StrAttr>:$device, UnitAttr:$copy, UnitAttr:$non_blocking);
  let assemblyFormat = [{
    $input oilist(`memory_format` `=` $memory_format | `device` `=` $device | `copy` $copy
                  | `non_blocking` $non_blocking)
  }] # types;
  let hasFolder = 1;
}

def Weft_IotaOp : Weft_MapOp<"iota", [], ["cost", "preferredOrder"]> {
  let summary = "Each element's own index along an axis";
  let description = [{
    The result's type gives the dtype, to which the index is converted as by `to`.

    - (C1) The axis is in range, and no size is negative.

    ```mlir
    %i = weft.iota sizes = [1, %n] axis = 1 : (index) -> tensor<1x?xi64>
    ```
  }];
  let arguments = (ins Variadic<Index>:$sizes, DenseI64ArrayAttr:$static_sizes, I64Attr:$axis);
  let assemblyFormat = [{
    `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes) `axis` `=` $axis
  }] # types;
}

def Weft_SizeOp : Weft_Op<"size", [Pure]> {
  let summary = "The size of one axis";
  let description = [{
    - (C1) The axis is in range.

    ```mlir
    %h = weft.size %x, 2 : tensor<1x3x?x?xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$input `,` $axis attr-dict `:` type($input)";
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = "int64_t positiveAxis();";
}

def Weft_FromSizeOp : Weft_MapOp<"from_size", [], ["preferredOrder"]> {
  let summary = "A size, as an `i64` tensor of rank 0";
  let description = [{
    ```mlir
    %t = weft.from_size %n : (index) -> tensor<i64>
    ```
  }];
  let arguments = (ins Index:$value);
  let assemblyFormat = "$value" # types;
}

def Weft_WithinOp : Weft_Op<"within", [Pure]> {
  let summary = "A size, which must lie in a range";
  let description = [{
    Gives `size`. Unless it is from `low` to `high`, the graph fails with a message about `what`.

    ```mlir
    %i = weft.within %index, %low, %high "the index" : (index, index, index) -> index
    ```
  }];
  let arguments = (ins Index:$size, Index:$low, Index:$high, StrAttr:$what);
  let results = (outs Index:$result);
  let assemblyFormat = "operands $what attr-dict `:` functional-type(operands, results)";
}

def Weft_ItemOp : Weft_Op<"item", [Pure]> {
  let summary = "One element of an argument, as a size or a scale";
  let description = [{
    Lets the caller choose pads, sizes and scales on each call.

    - (C1) The tensor is an argument of the graph, with a static shape. It is on the CPU, whatever
      the graph is compiled for.
    - (C2) There is one position for each axis, in range.
    - (C3) An `i32` or `i64` tensor gives `index`; an `f32` or `f64` tensor gives `f64`.

    ```mlir
    %left = weft.item %pads[0] : tensor<2xi64> -> index
    ```
  }];
  let arguments = (ins Weft_Plain:$input, DenseI64ArrayAttr:$position);
  let results = (outs AnyTypeOf<[Index, F64]>:$result);
  let assemblyFormat = "$input `` $position attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 1;
}

#endif
