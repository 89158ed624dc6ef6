"""The text of a tensor's elements."""

from typing import Any

import numpy as np
import numpy.typing as npt

from ._types import category


def _real(number: float) -> str:
    return f"{number:.4f}" if number == 0 or 1e-4 <= abs(number) < 1e8 else f"{number:.4e}"


def elements(data: npt.NDArray[Any], valid: npt.NDArray[Any] | None, prefix: str = "") -> str:
    """With `--` for each that is masked. NumPy's print options say how much is shown."""
    kind = category(data.dtype)

    def text(place: int) -> str:
        if valid is not None and not valid.flat[place]:
            return "--"
        number = data.flat[place]
        if kind == 3:
            imaginary = _real(number.imag)
            return f"{_real(number.real)}{'' if imaginary[0] == '-' else '+'}{imaginary}j"
        return _real(float(number)) if kind == 2 else str(number)

    places = np.arange(data.size).reshape(data.shape)
    formatter: Any = {"all": text}
    return np.array2string(places, separator=", ", prefix=prefix, formatter=formatter)
