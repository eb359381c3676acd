"""Compares dpnp on the first Level Zero device with NumPy. It runs in the Python of the peer `dpnp`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

numpy, dpnp = import_module("numpy"), import_module("dpnp")
random = numpy.random.default_rng(1)
REALS = random.standard_normal((301, 257)).astype("float32")
INTEGERS = random.integers(-1000, 1000, 70001)

# Each gets the library, and the two arrays in it.
OPERATIONS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "arithmetic": lambda _, reals, integers: reals.T[::2] * 3 + (integers[:301] // 7) % 5,
    "math": lambda library, reals, _: library.sin(reals) + library.exp(reals),
    "sum": lambda _, reals, __: reals.sum(axis=0),
    "argmax": lambda _, reals, __: reals.argmax(axis=1),
    "scan": lambda library, _, integers: library.cumsum(integers),
    "sort": lambda library, reals, _: library.sort(reals, axis=1),
    "argsort": lambda library, _, integers: library.argsort(integers, kind="stable"),
    "index": lambda _, reals, integers: reals.ravel()[abs(integers)],
    "mask": lambda _, reals, __: reals[reals > 0.5],
}


def main() -> None:
    on_device = [dpnp.asarray(array, device="level_zero:gpu") for array in (REALS, INTEGERS)]
    for name, operation in OPERATIONS.items():
        got, expected = dpnp.asnumpy(operation(dpnp, *on_device)), operation(numpy, REALS, INTEGERS)
        tolerance = 1e-4 if expected.dtype.kind == "f" else 0
        numpy.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance, err_msg=name)
    print(on_device[0].sycl_device.name)


if __name__ == "__main__":
    main()
