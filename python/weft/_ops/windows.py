"""Convolutions and pools, in 1 to 3 dimensions. The batch axis may be left out."""

from collections.abc import Callable, Sequence
from typing import Any

from .._tensor import Tensor, TensorLike
from .._trace import mistake
from .building import Ints, Length, apply, op, per_axis, tensor_of
from .signatures import named


def batched(name: str, count: int, x: object, function: Callable[[Tensor], Tensor]) -> Tensor:
    """`function` takes a batch with `count` spatial axes."""
    own = tensor_of(x)
    if own.ndim == count + 2:
        return function(own)
    if own.ndim != count + 1:
        raise mistake(f"{name}: expected rank {count + 1} or {count + 2}, got {own.ndim}")
    return apply("select", function(own.unsqueeze(0)), 0, 0)


def _conv(count: int) -> Callable[..., Tensor]:
    def conv(
        input: TensorLike,
        weight: TensorLike,
        bias: TensorLike | None = None,
        stride: Ints = 1,
        padding: Ints | str = 0,
        dilation: Ints = 1,
        groups: int = 1,
        *,
        rescale: bool = False,
    ) -> Tensor:
        """Convolution. `padding` is zeros, "valid" or "same"; a `pad` before it fuses.

        A masked input gives a partial convolution, which `rescale` multiplies by all taps over the
        valid ones.
        """
        pads = per_axis(padding, count)
        options: dict[str, Any] = {"bias": bias, "groups": groups, "rescale": rescale}
        options |= {"padding": padding} if isinstance(padding, str) else {"low": pads, "high": pads}
        options |= {"stride": per_axis(stride, count), "dilation": per_axis(dilation, count)}
        return batched(name, count, input, lambda x: apply("conv", x, weight, **options))

    return named(conv, name := f"conv{count}d")


def _conv_transpose(count: int) -> Callable[..., Tensor]:
    def conv_transpose(
        input: TensorLike,
        weight: TensorLike,
        bias: TensorLike | None = None,
        stride: Ints = 1,
        padding: Ints = 0,
        output_padding: Ints = 0,
        groups: int = 1,
        dilation: Ints = 1,
    ) -> Tensor:
        """Transposed convolution: the gradient of a convolution for its input."""
        lists = {"stride": stride, "padding": padding, "output_padding": output_padding}
        options: dict[str, Any] = {key: per_axis(own, count) for key, own in lists.items()}
        options |= {"bias": bias, "groups": groups, "dilation": per_axis(dilation, count)}
        return batched(name, count, input, lambda x: apply("conv_transpose", x, weight, **options))

    return named(conv_transpose, name := f"conv_transpose{count}d")


def geometry(
    count: int, stride: Ints | None, padding: Ints, dilation: Ints, ceil_mode: bool
) -> dict[str, Any]:
    """The builder's options for a pool."""
    lists = {"stride": [] if stride is None else stride, "low": padding, "high": padding}
    options: dict[str, Any] = {key: per_axis(own, count) for key, own in lists.items()}
    return options | {"dilation": per_axis(dilation, count), "ceil_mode": ceil_mode}


def _max_pool(count: int) -> Callable[..., Any]:
    def max_pool(
        input: TensorLike,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = 0,
        dilation: Ints = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        """The largest element of each window. NaN is the largest, and padding never wins."""
        options = geometry(count, stride, padding, dilation, ceil_mode)

        def pool(kind: str) -> Tensor:
            window = per_axis(kernel_size, count)
            return batched(name, count, input, lambda x: apply(kind, x, window, **options))

        return (pool("max_pool"), pool("max_pool_indices")) if return_indices else pool("max_pool")

    return named(max_pool, name := f"max_pool{count}d")


def _avg_pool(count: int) -> Callable[..., Tensor]:
    def avg_pool(
        input: TensorLike,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> Tensor:
        """The mean of each window."""
        options = geometry(count, stride, padding, 1, ceil_mode)
        options["exclude_padding"] = not count_include_pad
        window = per_axis(kernel_size, count)
        return batched(name, count, input, lambda x: apply("avg_pool", x, window, **options))

    return named(avg_pool, name := f"avg_pool{count}d")


conv1d, conv2d, conv3d = map(_conv, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_conv_transpose, (1, 2, 3))
max_pool1d, max_pool2d, max_pool3d = map(_max_pool, (1, 2, 3))
avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, (1, 2, 3))


@op
def maxpool_grad(
    input: TensorLike,
    dy: TensorLike,
    window: Ints,
    strides: Ints | None = None,
    start_padding: Ints = 0,
    end_padding: Ints | None = None,
    dilations: Ints = 1,
    ceil_mode: bool = False,
) -> Tensor:
    """Adds each element of `dy` at its window's largest element of the input (N, C, spatial...).

    The maxima are found again, and no index is stored. `end_padding` is `start_padding` by default.
    """
    count = tensor_of(input).ndim - 2
    options = geometry(count, strides, start_padding, dilations, ceil_mode)
    if end_padding is not None:
        options["high"] = per_axis(end_padding, count)
    return apply("maxpool_grad", input, dy, per_axis(window, count), **options)


def _numbers(given: Any) -> Any:
    """TensorFlow's callers give sizes as arrays too."""
    return given.tolist() if hasattr(given, "tolist") else given


@op
def _fused(name: str, *arguments: Any) -> Tensor:
    return apply(name, *arguments)


def fused_pad_conv2d(
    input: TensorLike,
    paddings: Sequence[Sequence[Length]],
    filter: TensorLike,
    mode: str,
    strides: Sequence[int],
    padding: str,
) -> Tensor:
    """TensorFlow's op: pads an NHWC input, and convolves it with an HWIO filter, in one kernel.

    Args:
        paddings: (before, after) for each of the four axes.
        mode: "REFLECT", "SYMMETRIC", or another mode of `pad`.
        strides: (1, y, x, 1).
        padding: "SAME" or "VALID".
    """
    pads, steps = _numbers(paddings), _numbers(strides)
    return _fused("fused_pad_conv2d", input, pads, filter, mode.lower(), steps, padding.lower())


def fused_resize_and_pad_conv2d(
    input: TensorLike,
    size: Sequence[Length],
    paddings: Sequence[Sequence[Length]],
    filter: TensorLike,
    mode: str,
    strides: Sequence[int],
    padding: str,
    resize_align_corners: bool = False,
) -> Tensor:
    """As `fused_pad_conv2d`, after a bilinear resize to `size`, which is (height, width)."""
    first = input, _numbers(size), _numbers(paddings), filter, mode.lower(), _numbers(strides)
    return _fused("fused_resize_and_pad_conv2d", *first, padding.lower(), resize_align_corners)
