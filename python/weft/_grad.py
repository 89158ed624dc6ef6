"""weft.grad and weft.value_and_grad."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from . import _tree
from ._jit import jit
from ._ops.building import apply, build
from ._tensor import Tensor, as_tensor, is_tensor_like, share
from ._trace import current, mistake
from ._types import category


def _is_variable(given: object) -> bool:
    """Or ought to be, since whatever is not would come back as its own gradient."""
    return given is not None and not _tree.is_container(type(given))


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """As `grad`, but the new function gives (what `function` gives, the gradients)."""
    numbers = [argnums] if isinstance(argnums, int) else list(argnums)

    def variable(given: Any) -> Tensor:
        # A value of its own, so that no gradient reaches it through another use of the same tensor.
        if not (is_tensor_like(given) or isinstance(given, float | complex)):
            raise mistake(f"grad: expected float or complex arguments, got {type(given).__name__}")
        x = share(given) if is_tensor_like(given) else as_tensor(given)
        if category(x.dtype) < 2:
            raise mistake(f"grad: expected float or complex arguments, got {x.dtype}")
        return apply("reshape", x, x.shape)

    @functools.wraps(function)
    def both(*args: Any, **kwargs: Any) -> Any:
        if not current.get():
            return jit(both)(*args, **kwargs)
        if not all(0 <= n < len(args) for n in numbers) or len(set(numbers)) < len(numbers):
            raise mistake(f"grad: argnums is {argnums}, and there are {len(args)} arguments")
        given: list[Any] = []
        form = _tree.flatten([args[n] for n in numbers], _is_variable, given)
        if not given:
            raise mistake(f"grad: expected a tensor or a float at argnums={argnums}")
        variables = [variable(x) for x in given]
        # Handles of their own, which an op in place may move.
        handles = [apply("to", x, x.dtype) for x in variables]
        chosen = dict(zip(numbers, _tree.unflatten(form, iter(handles)), strict=True))
        result = function(*[chosen.get(n, x) for n, x in enumerate(args)], **kwargs)

        if has_aux and not (isinstance(result, tuple) and len(result) == 2):
            raise mistake("grad: with has_aux, the function must give a pair (value, aux)")
        value = result[0] if has_aux else result
        if not isinstance(value, Tensor):
            raise mistake(f"grad: the function must give a tensor, got {type(value).__name__}")
        found = build("grad", value, variables)
        for gradient, x in zip(found, variables, strict=True):
            gradient._device = x.device
        gradients = _tree.unflatten(form, iter(found))
        return result, gradients[0] if isinstance(argnums, int) else tuple(gradients)

    return both


def grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that gives the gradient of `function`, whose result must have one element.

    By itself it traces `function` on each call. Under `weft.jit` it does so once.

    Args:
        argnums: The position of the argument whose gradient is wanted, or a tuple of them for a
            tuple of gradients. Each has the nesting of its argument.
        has_aux: `function` gives (value, aux), and the new one gives (gradient, aux).
    """
    both = value_and_grad(function, argnums, has_aux)

    @functools.wraps(function)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        if not current.get():
            return jit(gradient)(*args, **kwargs)
        result, gradients = both(*args, **kwargs)
        return (gradients, result[1]) if has_aux else gradients

    return gradient
