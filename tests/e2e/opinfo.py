"""PyTorch's own samples for its ops, through the backend and beside eager.

    .venv/bin/python tests/e2e/opinfo.py [--dtype float32] [--dynamic] [--limit N] [NAME...]

With no names, this tries every op in opinfo_claims.txt.
"""

import argparse
import collections
import functools
import multiprocessing
import os
import re
import warnings
from pathlib import Path

import torch
from torch.utils import _pytree

CLAIMS = Path(__file__).with_name("opinfo_claims.txt").read_text().split()
# PyTorch wraps these in code that sets the seed, which Dynamo cannot trace.
UNWRAPPED = {
    "nn.functional.scaled_dot_product_attention": torch.nn.functional.scaled_dot_product_attention
}
TOLERANCES = {torch.float16: 1e-2, torch.bfloat16: 5e-2, torch.float64: 1e-9}


@functools.cache
def ops():
    from torch.testing._internal.common_methods_invocations import op_db

    return {op.full_name: op for op in op_db}


def samples(name, dtype, limit=None):
    """With a limit, an even spread from the last, which tends to have the most options."""
    op = ops()[name]
    if dtype not in op.supported_dtypes("cpu"):
        return []
    differentiable = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
    torch.manual_seed(0)
    found = list(op.sample_inputs("cpu", dtype, requires_grad=differentiable))
    return found[:: -max(-(-len(found) // limit), 1)] if limit else found


def _tensors(tree):
    return [x for x in _pytree.tree_leaves(tree) if isinstance(x, torch.Tensor)]


def _copy(x):
    if not isinstance(x, torch.Tensor):
        return x
    # Dynamo would take a view's base as the input, and some ops change their arguments.
    whole = torch.empty(0, dtype=x.dtype).set_(x.untyped_storage().clone())
    own = whole.as_strided(x.shape, x.stride(), x.storage_offset()).detach()
    return own.requires_grad_(x.requires_grad)


def _run(function, sample):
    """Gives the results, and the gradients for a seeded cotangent."""
    arguments = _pytree.tree_map(_copy, (sample.input, sample.args, sample.kwargs))
    torch.manual_seed(0)
    result = function(*arguments)
    outputs = [y for y in _tensors(sample.output_process_fn_grad(result)) if y.requires_grad]
    inputs = [x for x in _tensors(arguments) if x.requires_grad]
    if not (outputs and inputs):
        return result, None
    generator = torch.Generator().manual_seed(0)
    cotangents = [torch.randn(y.shape, dtype=y.dtype, generator=generator) for y in outputs]
    return result, torch.autograd.grad(outputs, inputs, cotangents, materialize_grads=True)


def _assert_close(actual, expected):
    for own, wanted in zip(*map(_pytree.tree_leaves, (actual, expected)), strict=True):
        if not isinstance(wanted, torch.Tensor):
            assert own == wanted
            continue
        exact = not (wanted.is_floating_point() or wanted.is_complex())
        tolerance = 0 if exact else TOLERANCES.get(wanted.dtype, 1e-4)
        finite = wanted[wanted.isfinite()]
        scale = max(float(finite.detach().abs().median()), 1) if finite.numel() and not exact else 1
        torch.testing.assert_close(
            own, wanted, rtol=tolerance, atol=tolerance * scale, equal_nan=True
        )


def _steps(x):
    return [stride for size, stride in zip(x.shape, x.stride(), strict=True) if size > 1]


def check(name, sample, dynamic=False):
    """Gives "forward", "both", or why Weft ran less. Raises if a result is not eager's."""
    op = UNWRAPPED.get(name) or ops()[name].op

    def function(x, args, kwargs):
        return op(x, *args, **kwargs)

    compiled = torch.compile(function, backend="weft", dynamic=dynamic, fullgraph=True)
    torch.compiler.reset()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        expected, wanted_gradients = _run(function, sample)
        try:
            actual, gradients = _run(compiled, sample)
        except (torch._dynamo.exc.Unsupported, torch._dynamo.exc.UserError) as error:
            return f"untraced: {str(error).splitlines()[0]}"
    _assert_close(actual, expected)
    for own, wanted in zip(_tensors(actual), _tensors(expected), strict=True):
        assert not own.numel() or _steps(own) == _steps(wanted), (own.stride(), wanted.stride())
    if wanted_gradients is not None:
        _assert_close(gradients, wanted_gradients)
    for warning in caught:
        if lack := re.match("Weft cannot compile (.*), so", str(warning.message)):
            return f"fallback: {lack[1]}"
    return "forward" if gradients is None else "both"


def _tally(options, name):
    torch.set_num_threads(1)
    counts, notes = collections.Counter(), []
    for sample in samples(name, getattr(torch, options.dtype), options.limit):
        try:
            counts[check(name, sample, options.dynamic)] += 1
        except Exception as error:
            counts["differs"] += 1
            notes.append(f"{sample.summary()}\n    {' '.join(str(error).split())[:300]}")
    return name, counts, notes


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--dynamic", action="store_true")
    parser.add_argument("--limit", type=int, help="the most samples of one op")
    options = parser.parse_args()
    os.environ["WEFT_CACHE_DIR"] = ""
    names, total, tried = options.names or CLAIMS, collections.Counter(), 0
    ops()
    with multiprocessing.get_context("fork").Pool() as pool:
        for name, counts, notes in pool.imap(functools.partial(_tally, options), names):
            total += counts
            tried += bool(counts)
            if set(counts) - {"forward", "both"}:
                print(f"{name}: {dict(counts)}", *notes[:2], sep="\n  ", flush=True)
    print(f"{tried} ops, {total.total()} samples: {dict(total)}")


if __name__ == "__main__":
    main()
