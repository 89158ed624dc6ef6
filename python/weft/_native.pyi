from typing import Any, Protocol, TypeAlias, final

import numpy as np
import numpy.typing as npt

class _SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...

_Array: TypeAlias = npt.NDArray[Any] | np.generic | _SupportsDLPack
# The last two are for masked inputs. In the tuple (data, mask), true means valid.
_Input: TypeAlias = _Array | np.ma.MaskedArray[Any, Any] | tuple[_Array, _Array]

class Error(Exception): ...

@final
class Comparison:
    @property
    def name(self) -> str: ...
    @property
    def passed(self) -> bool: ...
    @property
    def mismatches(self) -> int: ...
    @property
    def undecided(self) -> int: ...
    @property
    def max_error(self) -> float: ...
    @property
    def tolerance(self) -> float: ...
    @property
    def worst_index(self) -> tuple[int, ...]: ...
    @property
    def expected(self) -> float: ...
    @property
    def actual(self) -> float: ...

@final
class Model:
    # An array, a MaskedArray or a tuple of them: only the graph knows which.
    def __call__(self, *arrays: _Input) -> Any: ...
    def verify(self, *arrays: _Input) -> list[Comparison]: ...
    def explain(self, *arrays: _Input) -> str: ...

def load(
    path: bytes,
    onnx: bytes | None,
    sizes: dict[str, int],
    threads: int,
    target: str,
    fuse: bool,
    device: str,
    tf32: bool,
    /,
) -> Model: ...
