"""The `onnx` package's node cases. As a script, counts those that Weft and ONNX Runtime pass.

.venv/bin/python tests/e2e/onnx_cases.py
"""

import warnings

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner


def load():
    with warnings.catch_warnings(action="ignore"):  # The cases overflow on purpose.
        return load_model_tests(kind="node")


def as_numpy(values):
    return [onnx.numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x for x in values]


def check(case, run, rtol=None, atol=None):
    """Compares what `run` gives for a list of inputs as the package's own runner does."""
    for inputs, expected in case.data_sets:
        with np.errstate(all="ignore"):
            Runner.assert_similar_outputs(
                as_numpy(expected), run(as_numpy(inputs)), rtol or case.rtol, atol or case.atol
            )


def prepare_weft(case):
    import weft.onnx_backend

    return weft.onnx_backend.prepare(case.model, threads=1).run


def prepare_onnx_runtime(case):
    from harness import onnx_runtime

    session = onnx_runtime.load(case.model.SerializeToString())
    return lambda inputs: session(*[np.asarray(x) if np.isscalar(x) else x for x in inputs])


def outcome(case, prepare):
    try:
        check(case, prepare(case))
    except AssertionError:
        return "differ"
    except Exception:
        return "refused"
    return "pass"


if __name__ == "__main__":
    from collections import Counter

    cases = load()
    print(f"onnx {onnx.__version__}: {len(cases)} node cases")
    for name, prepare in [("ONNX Runtime", prepare_onnx_runtime), ("Weft", prepare_weft)]:
        print(name, dict(Counter(outcome(case, prepare) for case in cases)), flush=True)
