"""One op of each way to address memory, for the tests that lay their arguments out oddly."""

IMAGE = [2, 3, 9, 19]
# A function, and the shapes of its arguments.
GRAPHS = {
    "sample": (lambda w, x, grid: w.grid_sample(x, grid), [IMAGE, [2, 5, 17, 2]]),
    "conv": (lambda w, x, weights: w.conv(x, weights, padding="same"), [IMAGE, [9, 3, 3, 3]]),
    "resize": (lambda w, x: w.resize(x, axes=[2, 3], sizes=[11, 40], mode="bilinear"), [IMAGE]),
    "pad": (lambda w, x: w.pad(x, low=[0, 1, 2, 3], high=[1, 0, 0, 5], mode="wrap"), [IMAGE]),
    "reshape": (lambda w, x: w.reshape(x, to=[3, -1]), [IMAGE]),
    "add": (lambda w, x, y: w.add(x, y), [IMAGE, IMAGE]),
}
