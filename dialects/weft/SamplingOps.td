// Ops that read an image between its pixels.
#ifndef WEFT_SAMPLING_OPS_TD
#define WEFT_SAMPLING_OPS_TD

include "dialects/weft/Base.td"

def Weft_SampleMode : Weft_Enum<"SampleMode", "interpolation",
    ["Bilinear", "Nearest", "Bicubic"], ["bilinear", "nearest", "bicubic"]>;
def Weft_SamplePadding : Weft_Enum<"SamplePadding", "what lies outside the image",
    ["Zeros", "Border", "Reflection", "Wrap", "Masked"],
    ["zeros", "border", "reflection", "wrap", "masked"]>;
def Weft_GridKind : Weft_Enum<"GridKind", "what the grid holds",
    ["Normalized", "Pixels", "Flow"], ["normalized", "pixels", "flow"]>;

def Weft_GridSampleOp : Weft_MapOp<"grid_sample", [Weft_Differentiable, Weft_Expands], ["cost"]> {
  let summary = "Samples an image at the points of a grid";
  let description = [{
    Input (N, C, H, W) with grid (N, Ho, Wo, 2) gives (N, C, Ho, Wo). Input (N, C, D, H, W) with
    grid (N, Do, Ho, Wo, 3) gives (N, C, Do, Ho, Wo). The grid's last axis is x, y, z. A float
    image keeps its dtype; an integer or bool image gives `f32`.

    | attribute | values, the default first |
    |---|---|
    | `mode` | `bilinear`, `nearest` (ties to even), `bicubic` (alpha -0.75) |
    | `padding` | `zeros`, `border`, `reflection`, `wrap`, `masked` |
    | `grid_kind` | `normalized` (-1 to 1), `pixels` (0 is the first pixel's centre), `flow` (pixels added to the output's index) |
    | `fill` | what `zeros` pads with: 0 |
    | `align_corners` | -1 and 1 are the corner pixels' centres; `pixels` and `flow` ignore it |

    Along an axis of size `n`, a grid value `g` becomes the coordinate `x` by these steps. Each
    operation is rounded to `f64` if the image or the grid is `f64`, and to `f32` otherwise.

    1. For a `flow`, `g = g + i`, where `i` is the output's index.
    2. NaN becomes -1. Under `reflection` and `wrap`, so does an infinity.
    3. For `normalized` under `reflection`: `g = g - 4 * roundeven(g / 4)`; then `g > 1` becomes
       `2 - g`, and `g < -1` becomes `-2 - g`.
    4. For `normalized`, `x = (g + 1) * (n / 2) - 0.5`, or `x = (g + 1) * ((n - 1) / 2)` with
       `align_corners`; an infinity stays one. Otherwise `x = g`.
    5. `x` is clamped to [-2^30, 2^30].
    6. For `pixels` and `flow` under `reflection`: `x = x - 2n * roundeven(x / 2n)`; then `x < -0.5`
       becomes `-1 - x`, and `x > n - 0.5` becomes `(2n - 1) - x`.
    7. Under `border` and `reflection`, unless the mode is `bicubic`, `x` is clamped to [0, n - 1].

    The taps are `roundeven(x)`; `floor(x)` and the next; or `floor(x) - 1` and the next three. The
    weights follow from `x - floor(x)`. Under `wrap` each tap is taken modulo `n`. `bicubic` clamps
    each tap under `border` and reflects it under `reflection`. Any other tap outside the image is
    dropped, whatever its weight. If taps of non-zero weight were dropped, `fill` times the weight
    that is missing from 1 is added.

    The input and the grid may be masked. A result is valid where every coordinate of its grid point
    is, and every tap of non-zero weight. Along an axis those are all the taps, but only `floor(x)`
    if `x - floor(x)` is 0, and only the next if it rounds to 1. A dropped tap is valid under `zeros`.
    `masked` is `zeros` with dropped taps not valid, and gives a masked result even for plain operands.

    `derivative` gives the samples' derivative by the grid, of that order in each of x, y and z. It is
    0 in a coordinate that is NaN, or that step 7 clamps or leaves on the edge, and at a whole pixel it is
    the slope towards the next. Along such an axis, all taps must be valid.

    - (C1) The input has rank 4 or 5, and the grid the same.
    - (C2) The grid's last size is 2 for rank 4, and 3 for rank 5.
    - (C3) The input and the grid have one batch size.
    - (C4) The grid is float, and the input is not complex.
    - (C5) Each spatial size of the input is from 1 to 2^29, and of the grid 2^29 at most.
    - (C6) `fill` comes only with `zeros`.
    - (C7) `derivative` has an order from 0 to 4 for each coordinate.

    ```mlir
    %y = weft.grid_sample %x, %g mode = bicubic padding = border align_corners
        : (tensor<1x3x8x8xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x4x4xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Tensor:$grid,
      DefaultValuedAttr<Weft_SampleMode, "SampleMode::Bilinear">:$mode,
      DefaultValuedAttr<Weft_SamplePadding, "SamplePadding::Zeros">:$padding,
      DefaultValuedAttr<Weft_GridKind, "GridKind::Normalized">:$grid_kind,
      OptionalAttr<F64Attr>:$fill, UnitAttr:$align_corners,
      OptionalAttr<DenseI64ArrayAttr>:$derivative);
  let assemblyFormat = [{
    $input `,` $grid oilist(`mode` `=` $mode | `padding` `=` $padding | `grid_kind` `=` $grid_kind
                            | `fill` `=` $fill | `align_corners` $align_corners
                            | `derivative` `=` custom<Array>($derivative))
  }] # types;
}

def Weft_AffineGridOp : Weft_MapOp<"affine_grid", [Weft_Differentiable], ["cost", "preferredOrder"]> {
  let summary = "The sampling grid of an affine map";
  let description = [{
    Theta (N, 2, 3) with sizes [H, W] gives (N, H, W, 2). Theta (N, 3, 4) with sizes [D, H, W] gives
    (N, D, H, W, 3).

    Index `i` of an axis of size `n` stands at `(2i + 1 - n) / n`, or with `align_corners` at
    `(2i + 1 - n) / max(n - 1, 1)`. A row `t` of theta gives `t0 * x + (t1 * y + t2)`, or
    `t0 * x + (t1 * y + (t2 * z + t3))`. Each operation is rounded to `f64` for an `f64` theta and
    to `f32` otherwise, and the result to theta's dtype.

    - (C1) There are 2 or 3 sizes, each from 0 to 2^29.
    - (C2) Theta's shape is (N, 2, 3) or (N, 3, 4) to match.
    - (C3) Theta is float.

    ```mlir
    %g = weft.affine_grid %theta sizes = [8, 9] : (tensor<1x2x3xf32>) -> tensor<1x8x9x2xf32>
    ```
  }];
  let arguments = (ins Weft_Plain:$theta, Variadic<Index>:$sizes, DenseI64ArrayAttr:$static_sizes,
      UnitAttr:$align_corners);
  let assemblyFormat = [{
    $theta `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes)
    (`align_corners` $align_corners^)?
  }] # types;
}

def Weft_ResizeMode : Weft_Enum<"ResizeMode", "interpolation",
    ["Nearest", "Bilinear", "Bicubic"], ["nearest", "bilinear", "bicubic"]>;
def Weft_CoordinateMode : Weft_Enum<"CoordinateMode", "where an output pixel lies in the input",
    ["HalfPixel", "HalfPixelSymmetric", "PytorchHalfPixel", "AlignCorners", "Asymmetric",
     "TfCropAndResize"],
    ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
     "tf_crop_and_resize"]>;
def Weft_Rounding : Weft_Enum<"Rounding", "how a coordinate becomes the nearest pixel",
    ["RoundPreferFloor", "RoundPreferCeil", "Floor", "Ceil"],
    ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]>;

def Weft_ResizeOp : Weft_MapOp<"resize",
    [Weft_Differentiable, Weft_MayExpand, AttrSizedOperandSegments], ["cost"]> {
  let summary = "Scales some axes up or down";
  let description = [{
    Each of `axes` goes from size `n` to size `m`, which is given, or is `floor(n * scale)`. A scale
    is a number, or an `f64` value from `weft.item` or `arith.constant`. The mode is `nearest`
    (default), or `bilinear` or `bicubic`, which interpolate along each of the axes. The result keeps
    the dtype; interpolated integers are rounded to nearest even, and saturate.

    With `r = 1 / scale`, or `r = n / m` where there are no scales, index `i` reads the input at `x`:

    | `coordinates` | `x` |
    |---|---|
    | `half_pixel` (default) | `(i + 0.5) * r - 0.5` |
    | `half_pixel_symmetric` | `((i + 0.5) * r - 0.5) + {(n - m * r) / 2}` |
    | `pytorch_half_pixel` | as `half_pixel`, but 0 if `m` is 1 |
    | `align_corners` | `i * {(n - 1) / max(m - 1, 1)}`; for `nearest`, `(i * (n - 1)) / max(m - 1, 1)` |
    | `asymmetric` | `i * r` |
    | `tf_crop_and_resize` | `{a * (n - 1)} + (i * {(b - a) * (n - 1)}) / (m - 1)`, but `{(a + b) * (n - 1) / 2}` if `m` is 1 |

    `r` and the parts in braces are computed in `f64`. They and each other operation are rounded to
    `f32`, or to `f64` for an `f64` input, for interpolated integers of 32 bits or more, and under
    `antialias`. `roi` holds every axis's start `a`, then every axis's end `b`; an `x` outside
    [0, n - 1] then gives `fill`, 0 by default.

    `x` is clamped to [0, n - 1], or to [-1, n] for `bicubic` and under `antialias`. Pixel `j` lies at
    the distance `d = |j - x|`, and its weight is:

    | mode | pixels | weight |
    |---|---|---|
    | `bilinear` | `floor(x)` and the next | `1 - d` |
    | `bicubic` | `floor(x) - 1` and the next three | `((A + 2) d - (A + 3)) d^2 + 1` up to `d = 1`, then `A (d - 1) (d - 2)^2`. `A` is `cubic_a`, -0.75 by default. |

    Under `antialias`, `d = |j - x| / max(r, 1)`. Every pixel with `d` under 1, or under 2 for
    `bicubic`, takes part unless its weight is 0. A pixel outside the axis repeats the edge, or with
    `exclude_outside` is dropped. Under either attribute, the weights are divided by their sum.
    PyTorch's `antialias=True` is both, with `cubic_a = -0.5`.

    `nearest` takes by `rounding`: `round_prefer_floor` (default) is `ceil(x - 0.5)`,
    `round_prefer_ceil` is `floor(x + 0.5)`, and there are `floor` and `ceil`. PyTorch's `nearest`
    is `asymmetric` with `floor`, and its `nearest-exact` is `half_pixel` with `round_prefer_ceil`.

    - (C1) The axes are in range and distinct.
    - (C2) There are sizes or scales, with one for each axis. With both, `m` is `n * scale + 0.5` at most.
    - (C3) Each scale is positive and finite. Each `n` and `m` is from 0 to 2^29.
    - (C4) An empty axis stays empty.
    - (C5) `bilinear` and `bicubic` take neither bool nor complex numbers.
    - (C6) `roi` has two finite entries for each axis. `tf_crop_and_resize` needs it, and the other
      modes take neither it nor `fill`.
    - (C7) `cubic_a` is finite, and comes only with `bicubic`. `nearest` takes no `antialias`.
    - (C8) The rank is 11 at most under `antialias`, for `bilinear` on more than 5 axes, and for
      `bicubic` on more than 2.

    ```mlir
    %y = weft.resize %x axes = [2, 3] scales = [2.0, 2.0] mode = bilinear
        : (tensor<1x3x8x8xf32>) -> tensor<1x3x16x16xf32>
    %z = weft.resize %x axes = [3] sizes = [%w] coordinates = asymmetric rounding = floor
        : (tensor<1x3x8x8xf32>, index) -> tensor<1x3x8x?xf32>
    ```
  }];
  // In `static_scales`, NaN marks an entry that is the next of the `scales` operands.
  let arguments = (ins Weft_Plain:$input, Variadic<Index>:$sizes, Variadic<F64>:$scales,
      DenseI64ArrayAttr:$axes, OptionalAttr<DenseI64ArrayAttr>:$static_sizes,
      OptionalAttr<DenseF64ArrayAttr>:$static_scales,
      DefaultValuedAttr<Weft_ResizeMode, "ResizeMode::Nearest">:$mode,
      DefaultValuedAttr<Weft_CoordinateMode, "CoordinateMode::HalfPixel">:$coordinates,
      DefaultValuedAttr<Weft_Rounding, "Rounding::RoundPreferFloor">:$rounding,
      OptionalAttr<DenseF64ArrayAttr>:$roi, OptionalAttr<F64Attr>:$fill,
      OptionalAttr<F64Attr>:$cubic_a, UnitAttr:$exclude_outside, UnitAttr:$antialias);
  let assemblyFormat = [{
    $input `axes` `=` $axes `` custom<ResizeTarget>($sizes, $static_sizes, $scales, $static_scales)
    oilist(`mode` `=` $mode | `coordinates` `=` $coordinates | `rounding` `=` $rounding
           | `roi` `=` custom<Array>($roi) | `fill` `=` $fill | `cubic_a` `=` custom<Number>($cubic_a)
           | `exclude_outside` $exclude_outside | `antialias` $antialias)
  }] # types;
  let hasFolder = 1;
}

def Weft_TapColumn : Weft_Enum<"TapColumn", "what is told of each tap",
    ["Place", "Weight", "IsKept", "IsFilled"], ["place", "weight", "is_kept", "is_filled"]>;

def Weft_ResizeTapsOp : Weft_MapOp<"resize_taps", [Weft_Internal], ["cost", "preferredOrder"]> {
  let summary = "A table of `count` taps for each index, where `resize` takes an axis `from` a size `to` another";
  let description = [{
    The result is (count, to). Places are `i64` and inside the axis. Weights have the dtype `precision`,
    and are not yet divided by their sum. `is_filled` says that the index is outside the `roi`.
  }];
  let arguments = (ins Weft_TapColumn:$column, Index:$count, Index:$from, Index:$to,
      Optional<F64>:$scale, Weft_ResizeMode:$mode, Weft_CoordinateMode:$coordinates,
      TypeAttr:$precision, OptionalAttr<DenseF64ArrayAttr>:$roi, OptionalAttr<F64Attr>:$cubic_a,
      UnitAttr:$exclude_outside, UnitAttr:$antialias);
  let assemblyFormat = [{
    $column $count `from` $from `to` $to (`by` $scale^)? $mode $coordinates `in` $precision
  }] # types;
}

#endif
