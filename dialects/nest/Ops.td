// Loops over memory: what lies between a fused graph and a target's vector code.
#ifndef NEST_OPS_TD
#define NEST_OPS_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Nest_Dialect : Dialect {
  let name = "nest";
  let summary = "Scalar loop nests, tasks and the call's memory";
  let description = "Internal to the compiler: it may change between releases.";
  let cppNamespace = "::weft::nest";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect"];
}

def Nest_Pointer : Type<CPred<"::llvm::isa<::mlir::LLVM::LLVMPointerType>($_self)">, "a pointer">,
    BuildableType<"::mlir::LLVM::LLVMPointerType::get($_builder.getContext())">;

class Nest_Op<string mnemonic, list<Trait> traits = []> : Op<Nest_Dialect, mnemonic, traits>;

class Nest_Enum<string name, list<string> cppNames>
    : I32EnumAttr<name, !tolower(name), !foreach(i, !range(cppNames),
                  I32EnumAttrCase<cppNames[i], i, !tolower(cppNames[i])>)> {
  let cppNamespace = "::weft::nest";
}

def Nest_ForEachOp : Nest_Op<"for_each", [SingleBlock, NoTerminator, RecursiveMemoryEffects]> {
  let summary = "Runs a scalar body at each point of a box";
  let description = [{
    The axes are listed as the result lies in memory, outermost first. Points may run in any order,
    and more than once: the body reads nothing that the nest writes. Only `nest.accumulate` takes
    effect once for each point, and a `scalar` nest in a `launch` runs each once, in order. Each extent is at least
    `least`, which is 1 or more, and is usually `usual`, or -1 if there is no telling.

    With `narrow`, every tensor that the body indexes spans less than 2^30 elements. A `scalar`
    nest is not vectorised, and only it may hold regions. Outside a `launch`, a nest is to be cut
    into tasks. With `gpu`, it runs on the GPU with that ordinal, and any nest may hold regions and
    other effects: its points then run once each.
  }];
  let arguments = (ins Variadic<Index>:$extents, DenseI64ArrayAttr:$least, DenseI64ArrayAttr:$usual,
      UnitAttr:$narrow, UnitAttr:$scalar, OptionalAttr<I64Attr>:$gpu);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ` ` `[` $extents `]` `least` $least `usual` $usual (`narrow` $narrow^)? (`scalar` $scalar^)?
    (`on` `gpu` $gpu^)? $region attr-dict
  }];
  let hasVerifier = 1;
}

// On a GPU, a vector stands for neighbouring elements, and is aligned to its own size.
def Nest_Elements : AnyTypeOf<[AnySignlessInteger, AnyFloat, FixedVectorOfRank<[1]>]>;

def Nest_LoadOp : Nest_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads the element at an offset, counted in elements";
  let arguments = (ins Nest_Pointer:$base, Index:$offset);
  let results = (outs Nest_Elements:$result);
  let assemblyFormat = "$base `[` $offset `]` attr-dict `:` type($result)";
}

def Nest_StoreOp : Nest_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes the element at an offset, counted in elements";
  let description = "An `async` one, to shared memory, may wait for the next `cp.async.wait.group`.";
  let arguments = (ins Nest_Elements:$value, Nest_Pointer:$base, Index:$offset, UnitAttr:$async);
  let assemblyFormat = "(`async` $async^)? $value `,` $base `[` $offset `]` attr-dict `:` type($value)";
}

def Nest_StreamedOp : Nest_Op<"streamed", [Pure]> {
  let summary = "The same address. If the condition holds, stores from it may bypass the caches.";
  let arguments = (ins Nest_Pointer:$base, I1:$condition);
  let results = (outs Nest_Pointer:$result);
  let assemblyFormat = "$base `if` $condition attr-dict";
}

def Nest_Combiner : Nest_Enum<"Combiner", ["Add", "Mul", "Max", "Min"]>;

def Nest_AccumulateOp : Nest_Op<"accumulate", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Combines a value into the total at an offset, which has the dtype";
  let description = [{
    Only inside a `launch`. The offset is linear in the nest's indices. Values may be combined with
    each other first, a few thousand at most, in their own type, which may be narrower.
  }];
  let arguments = (ins Nest_Combiner:$combiner, AnyTypeOf<[AnySignlessInteger, AnyFloat]>:$value,
      Nest_Pointer:$base, Index:$offset, TypeAttr:$dtype);
  let assemblyFormat = [{
    $combiner $value `,` $base `[` $offset `]` attr-dict `:` type($value) `into` $dtype
  }];
}

def Nest_ExpectOp : Nest_Op<"expect", [MemoryEffects<[MemWrite]>]> {
  let summary = "Sets the byte at `flag` unless the condition holds";
  let arguments = (ins I1:$holds, Nest_Pointer:$flag);
  let assemblyFormat = "$holds `,` $flag attr-dict";
}

def Nest_Edge : Nest_Enum<"Edge", ["Clamp", "Reflect", "Symmetric", "Wrap"]>;

def Nest_FoldOp : Nest_Op<"fold", [Pure]> {
  let summary = "Brings an index into [0, size), and leaves one that is there as it is";
  let arguments = (ins Index:$index, Index:$size, Nest_Edge:$edge);
  let results = (outs Index:$result);
  let assemblyFormat = "$edge $index `,` $size attr-dict";
  let hasFolder = 1;
}

def Nest_InsideOp : Nest_Op<"inside", [Pure]> {
  let summary = "Whether an index is in [0, size)";
  let arguments = (ins Index:$index, Index:$size);
  let results = (outs I1:$result);
  let assemblyFormat = "$index `,` $size attr-dict";
  let hasFolder = 1;
}

def Nest_PermuteOp : Nest_Op<"permute", [Pure, AllTypesMatch<["source", "result"]>,
                                         AllShapesMatch<["source", "picks"]>]> {
  let summary = "Lane i of the result is lane picks[i] of the source";
  let arguments = (ins FixedVectorOfRankAndType<[1], [I32, F32]>:$source,
      FixedVectorOfRankAndType<[1], [I32]>:$picks);
  let results = (outs AnyFixedVectorOfNonZeroRank:$result);
  let assemblyFormat = "$source `[` $picks `]` attr-dict `:` type($source) `,` type($picks)";
}

def Nest_LaunchOp : Nest_Op<"launch", [SingleBlock, NoTerminator, RecursiveMemoryEffects]> {
  let summary = "Runs the body once for each task, on any threads";
  let description = "The body's arguments are the task's number and its worker's scratch.";
  let arguments = (ins Index:$count);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count $region attr-dict";
  let hasVerifier = 1;
}

def Nest_GridOp : Nest_Op<"grid", [SingleBlock, NoTerminator, RecursiveMemoryEffects]> {
  let summary = "Runs the body once for each thread of each block, on the GPU with an ordinal";
  let description = [{
    The body's arguments are the numbers of the block and of the thread, and the block's shared memory.
    It reads no other memory that it writes, and shared memory only after a barrier. With `narrow`, its
    indices fit in 32 bits. Each of `multiples` is a multiple of `unit`.
  }];
  let arguments = (ins Index:$blocks, Variadic<Index>:$multiples, I64Attr:$threads, I64Attr:$gpu,
      DefaultValuedAttr<I64Attr, "0">:$shared_bytes, DefaultValuedAttr<I64Attr, "1">:$unit,
      UnitAttr:$narrow);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $blocks `of` $threads `on` `gpu` $gpu (`shared` $shared_bytes^)? (`narrow` $narrow^)?
    (`multiples` $multiples^)? (`unit` $unit^)? $region attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = "::mlir::Value shared() { return getBody()->getArgument(2); }";
}

def Nest_LaunchGridOp : Nest_Op<"launch_grid"> {
  let summary = "Starts one of the module's GPU kernels, by its number";
  let arguments = (ins I64Attr:$kernel, Index:$blocks, Variadic<AnyType>:$arguments);
  let assemblyFormat = "$kernel `,` $blocks `(` $arguments `)` attr-dict `:` `(` type($arguments) `)`";
}

def Nest_CopyOp : Nest_Op<"copy"> {
  let summary = "Copies bytes between places, each a GPU's ordinal or -1 for the host";
  let arguments = (ins Nest_Pointer:$from, I64Attr:$from_place, Nest_Pointer:$to, I64Attr:$to_place,
      Index:$bytes, UnitAttr:$waits);
  let assemblyFormat = [{
    $bytes `from` $from `on` $from_place `to` $to `on` $to_place (`waits` $waits^)? attr-dict
  }];
}

def Nest_ClearOp : Nest_Op<"clear"> {
  let summary = "Sets bytes to 0, on the GPU with an ordinal";
  let arguments = (ins Nest_Pointer:$memory, I64Attr:$gpu, Index:$bytes);
  let assemblyFormat = "$bytes `at` $memory `on` `gpu` $gpu attr-dict";
}

def Nest_PrepareOp : Nest_Op<"prepare", [SingleBlock, NoTerminator, NoRegionArguments,
                                         RecursiveMemoryEffects]> {
  let summary = "Work on constants, done once before the first call";
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$region attr-dict";
}

// For the last two, the number is a GPU's ordinal.
def Nest_Memory : Nest_Enum<"Memory", ["Input", "Output", "Arena", "Constants", "Scratch",
                                       "GpuArena", "GpuConstants"]>;

def Nest_AddressOp : Nest_Op<"address", [Pure]> {
  let summary = "Where an input or an output, the arena or the constants begin";
  let arguments = (ins Nest_Memory:$memory, I64Attr:$number);
  let results = (outs Nest_Pointer:$result);
  let assemblyFormat = "$memory $number attr-dict";
}

class Nest_AxisOp<string mnemonic> : Nest_Op<mnemonic, [Pure]> {
  let summary = "The " # mnemonic # " of an axis of an input or an output";
  let arguments = (ins Nest_Memory:$memory, I64Attr:$number, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$memory $number `,` $axis attr-dict";
}

def Nest_SizeOp : Nest_AxisOp<"size">;
def Nest_StrideOp : Nest_AxisOp<"stride">;

def Nest_ReserveOp : Nest_Op<"reserve"> {
  let summary = "Tells the runtime an output's sizes, or the bytes of some other memory";
  let arguments = (ins Nest_Memory:$memory, I64Attr:$number, Variadic<Index>:$sizes);
  let assemblyFormat = "$memory $number ` ` `[` $sizes `]` attr-dict";
}

#endif
