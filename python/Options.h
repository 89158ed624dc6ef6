// The Python spellings of the builder's enums, and of the fields of its options.
#pragma once

#include "Convert.h"

namespace weft::python {

#define WEFT_WORDS(Enum, ...)                                                                      \
  inline Enum convert(nanobind::handle object, As<Enum>) {                                         \
    return choose<Enum>(object, {__VA_ARGS__});                                                    \
  }
WEFT_WORDS(ConvFormat, "nchw", "nhwc")
WEFT_WORDS(ConvPadding, "valid", "same")
WEFT_WORDS(CoordinateMode, "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
           "align_corners", "asymmetric", "tf_crop_and_resize")
WEFT_WORDS(GridKind, "normalized", "pixels", "flow")
WEFT_WORDS(Indexing, "ij", "xy")
WEFT_WORDS(Masks, "same", "intersection", "union")
WEFT_WORDS(MemoryFormat, "preserve", "contiguous", "channels_last")
WEFT_WORDS(PadMode, "constant", "reflect", "symmetric", "replicate", "wrap", "masked")
WEFT_WORDS(ResizeMode, "nearest", "bilinear", "bicubic")
WEFT_WORDS(Rounding, "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
WEFT_WORDS(RoundingMode, "None", "trunc", "floor")
WEFT_WORDS(SampleMode, "bilinear", "nearest", "bicubic")
WEFT_WORDS(SamplePadding, "zeros", "border", "reflection", "wrap", "masked")
WEFT_WORDS(ScatterReduce, "None", "sum", "prod", "amax", "amin")
#undef WEFT_WORDS

/// Keyword arguments, which set the fields that have their names.
class Fields {
public:
  explicit Fields(const nanobind::kwargs &keywords) : keywords(keywords) {}

  template <typename T>
  Fields &operator()(const char *name, T &field) {
    if (nanobind::handle value = PyDict_GetItemString(keywords.ptr(), name)) {
      current = name;
      field = convert(value, As<T>());
      current = nullptr;
      ++taken;
    }
    return *this;
  }

  bool areAllTaken() const { return taken == keywords.size(); }
  /// The one that is being converted, for messages.
  const char *current = nullptr;

private:
  const nanobind::kwargs &keywords;
  size_t taken = 0;
};

inline void fill(Fields &f, AddOptions &o) { f("alpha", o.alpha)("masks", o.masks); }
inline void fill(Fields &f, AffineGridOptions &o) { f("align_corners", o.alignCorners); }
inline void fill(Fields &f, BinaryOptions &o) { f("masks", o.masks); }
inline void fill(Fields &f, DivOptions &o) { f("rounding_mode", o.roundingMode)("masks", o.masks); }
inline void fill(Fields &f, LogitOptions &o) { f("eps", o.eps); }
inline void fill(Fields &f, PadOptions &o) { f("mode", o.mode)("value", o.value); }
inline void fill(Fields &f, PolygammaOptions &o) { f("order", o.order); }
inline void fill(Fields &f, ReduceOptions &o) { f("keepdim", o.keepdim); }
inline void fill(Fields &f, RoundOptions &o) { f("decimals", o.decimals); }
inline void fill(Fields &f, SumOptions &o) { f("keepdim", o.keepdim)("dtype", o.dtype); }
inline void fill(Fields &f, TopkOptions &o) { f("dim", o.axis)("largest", o.largest); }
inline void fill(Fields &f, VarOptions &o) { f("correction", o.correction)("keepdim", o.keepdim); }

inline void fill(Fields &f, AttentionOptions &o) {
  f("attn_mask", o.mask)("is_causal", o.isCausal)("scale", o.scale);
}

inline void fill(Fields &f, ConvOptions &o) {
  f("bias", o.bias)("stride", o.strides)("low", o.low)("high", o.high)("padding", o.padding);
  f("dilation", o.dilations)("groups", o.groups)("format", o.format)("rescale", o.rescale);
}

inline void fill(Fields &f, ConvTransposeOptions &o) {
  f("bias", o.bias)("stride", o.strides)("padding", o.padding);
  f("output_padding", o.outputPadding)("dilation", o.dilations)("groups", o.groups);
}

inline void fill(Fields &f, GridSampleOptions &o) {
  f("mode", o.mode)("padding_mode", o.padding)("align_corners", o.alignCorners);
  f("grid_kind", o.gridKind)("fill", o.fill);
}

inline void fill(Fields &f, NanToNumOptions &o) {
  f("nan", o.nan)("posinf", o.posinf)("neginf", o.neginf);
}

inline void fill(Fields &f, NormalizeOptions &o) {
  f("weight", o.weight)("bias", o.bias)("eps", o.eps);
}

inline void fill(Fields &f, NormOptions &o) {
  f("ord", o.ord)("keepdim", o.keepdim)("dtype", o.dtype);
}

inline void fill(Fields &f, PoolOptions &o) {
  f("stride", o.strides)("low", o.low)("high", o.high)("dilation", o.dilations);
  f("ceil_mode", o.ceilMode)("format", o.format)("exclude_padding", o.excludePadding);
}

inline void fill(Fields &f, ResizeOptions &o) {
  f("sizes", o.sizes)("scales", o.scales)("mode", o.mode)("coordinates", o.coordinates);
  f("rounding", o.rounding)("roi", o.roi)("fill", o.fill)("cubic_a", o.cubicA);
  f("exclude_outside", o.excludeOutside)("antialias", o.antialias);
}

inline void fill(Fields &f, SliceOptions &o) {
  f("start", o.start)("stop", o.stop)("step", o.step);
}

inline void fill(Fields &f, ToOptions &o) {
  f("non_blocking", o.nonBlocking)("copy", o.copy)("memory_format", o.memoryFormat);
}

} // namespace weft::python
