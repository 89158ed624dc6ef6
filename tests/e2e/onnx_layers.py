"""ONNX models of one layer, with random attributes.

A family makes one node. It draws from `dice` what is the same on every call, and from `call` what
is not. So each array from `dice` becomes an initializer, and each size from `call` a named one.
"""

import math

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness.catalog import Dice

SAME = ["SAME_UPPER", "SAME_LOWER"]
FAMILIES = {}


def family(function):
    FAMILIES[function.__name__] = function
    return function


class Node:
    def __init__(self, op, opset, *inputs, outputs=1, **attributes):
        self.inputs = [x if x is None else np.asarray(x) for x in inputs]
        self.opset = opset
        names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
        while not names[-1]:
            names.pop()
        self.proto = helper.make_node(
            op, names, [f"y{i}" for i in range(outputs)], name="layer", **attributes
        )


def save(path, nodes, constants):
    """The model that takes the inputs of each of the nodes."""
    inputs, initializers = [], []
    for i, arrays in enumerate(zip(*[node.inputs for node in nodes], strict=True)):
        if i in constants:
            initializers.append(numpy_helper.from_array(arrays[0], f"x{i}"))
        elif arrays[0] is not None:
            axes = zip(*[x.shape for x in arrays], strict=True)
            shape = [n[0] if len(set(n)) == 1 else "n" + "_".join(map(str, n)) for n in axes]
            dtype = helper.np_dtype_to_tensor_dtype(arrays[0].dtype)
            inputs.append(helper.make_tensor_value_info(f"x{i}", dtype, shape))
    proto = nodes[0].proto
    outputs = [helper.make_empty_tensor_value_info(name) for name in proto.output]
    graph = helper.make_graph([proto], "layer", inputs, outputs, initializers)
    opsets = [helper.make_opsetid("", nodes[0].opset)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)
    return path


def draw(name, seed):
    """A node for each of some calls, and the numbers of the inputs that they share."""
    nodes = [FAMILIES[name](Dice(f"{name}{seed}"), Dice(f"{name}{seed}.{i}")) for i in range(3)]
    constants = {
        i
        for i, x in enumerate(nodes[0].inputs)
        if x is not None and all(np.array_equal(x, node.inputs[i]) for node in nodes)
    }
    if seed % 4 == 0:
        nodes = nodes[:1]  # So every size is static.
    return nodes, constants


def several(dice, count, low, high):
    return [dice.between(low, high) for _ in range(count)]


def image(call, channels, rank=2, least=7, dtype="f32"):
    return call.array([call.between(1, 3), channels, *several(call, rank, least, 12)], dtype)


def maybe(dice, value):
    return value if dice.flip() else None


def sliding(dice, rank, dilates=True):
    """ONNX Runtime pads less than the kernel, and mistakes SAME for dilated or skipping windows."""
    kernel = several(dice, rank, 1, 3)
    attributes = {"kernel_shape": kernel, "strides": [dice.between(1, k) for k in kernel]}
    if dice.flip():
        return attributes | {"auto_pad": dice.pick([*SAME, *SAME, "VALID"])}
    attributes["pads"] = [dice.between(0, k - 1) for k in 2 * kernel]
    attributes["strides"] = several(dice, rank, 1, 3)
    return attributes | ({"dilations": several(dice, rank, 1, 2)} if dilates else {})


@family
def conv(dice, call):
    rank, groups = dice.between(1, 3), dice.between(1, 3)
    attributes = sliding(dice, rank)
    weights = dice.array([2 * groups, 3, *attributes["kernel_shape"]])
    x, bias = image(call, 3 * groups, rank), maybe(dice, dice.array([2 * groups]))
    return Node("Conv", dice.pick([9, 11, 22]), x, weights, bias, group=groups, **attributes)


@family
def conv_transpose(dice, call):
    rank, groups = dice.between(1, 2), dice.between(1, 2)
    attributes = sliding(dice, rank) | {"group": groups}
    weights = dice.array([3 * groups, 2, *attributes["kernel_shape"]])
    attributes["output_padding"] = [dice.between(0, s - 1) for s in attributes["strides"]]
    x, bias = image(call, 3 * groups, rank), maybe(dice, dice.array([2 * groups]))
    return Node("ConvTranspose", dice.pick([9, 11, 22]), x, weights, bias, **attributes)


@family
def conv_transpose_to_a_shape(dice, call):
    x, weights = call.array([call.between(1, 3), 2, 5, 4]), dice.array([2, 3, 3, 4])
    shape, padding = [dice.between(9, 11), dice.between(7, 10)], dice.pick(["NOTSET", *SAME])
    return Node(
        "ConvTranspose", 11, x, weights, strides=[2, 2], output_shape=shape, auto_pad=padding
    )


@family
def deform_conv(dice, call):
    groups, offset_groups, strides = dice.between(1, 2), dice.between(1, 2), several(dice, 2, 1, 2)
    x, weights = image(call, 4), dice.array([6, 4 // groups, 3, 2])
    n, _, h, w = x.shape
    places = [(h + 1 - 3) // strides[0] + 1, (w + 2 - 3) // strides[1] + 1]
    offsets = 2 * call.array([n, offset_groups * 12, *places])
    mask = maybe(dice, call.array([n, offset_groups * 6, *places]))
    attributes = {"pads": [1, 0, 0, 2], "dilations": [1, 2], "strides": strides}
    attributes |= {"group": groups, "offset_group": offset_groups}
    return Node("DeformConv", 19, x, weights, offsets, dice.array([6]), mask, **attributes)


@family
def col2im(dice, call):
    rank = dice.between(2, 3)
    kernel, strides, dilations = (several(dice, rank, 1, 2) for _ in range(3))
    pads, sizes = several(dice, 2 * rank, 0, 2), several(call, rank, 3, 6)
    padded = np.add(sizes, pads[:rank]) + pads[rank:]
    blocks = (padded - np.subtract(kernel, 1) * dilations - 1) // strides + 1
    x = call.array([2, 3 * math.prod(kernel), blocks.prod()])
    return Node("Col2Im", 18, x, sizes, kernel, pads=pads, strides=strides, dilations=dilations)


def pool(op, dice, call, opset, has_ceil_mode, dilates, **attributes):
    rank = dice.between(1, 3)
    attributes |= sliding(dice, rank, dilates)
    if has_ceil_mode and "pads" in attributes:
        attributes["ceil_mode"] = dice.between(0, 1)
    return Node(op, opset, image(call, 2, rank), **attributes)


@family
def max_pool(dice, call):
    opset = dice.pick([9, 10, 12, 22])
    return pool("MaxPool", dice, call, opset, opset > 9, opset > 9)


@family
def max_pool_indices(dice, call):
    return pool("MaxPool", dice, call, 12, True, True, outputs=2, storage_order=dice.between(0, 1))


@family
def average_pool(dice, call):
    opset, counts = dice.pick([9, 19, 22]), dice.between(0, 1)
    return pool("AveragePool", dice, call, opset, opset > 9, opset > 9, count_include_pad=counts)


@family
def lp_pool(dice, call):
    opset = dice.pick([11, 18, 22])
    return pool("LpPool", dice, call, opset, opset > 11, opset > 11, p=dice.between(1, 3))


@family
def max_unpool(dice, call):
    x = image(call, 2)
    indices = np.reshape(call.sample(range(4 * x.size), x.size), x.shape)
    return Node("MaxUnpool", dice.pick([9, 22]), x, indices, kernel_shape=[2, 2], strides=[2, 2])


@family
def depth_and_space(dice, call):
    x = call.array([call.between(1, 3), 8, *[2 * n for n in several(call, 2, 1, 5)]])
    if dice.flip():
        return Node("SpaceToDepth", 13, x, blocksize=2)
    return Node("DepthToSpace", 11, x, blocksize=2, mode=dice.pick(["DCR", "CRD"]))


@family
def old_resize(dice, call):
    op, opset = dice.pick([("Upsample", 9), ("Resize", 10), ("Resize", 10)])
    scales = dice.sample([1, 1.5, 2, 2.25] + [0.5, 0.625, 0.75] * (op == "Resize"), 2)
    mode = dice.pick(["nearest", "linear"])
    return Node(op, opset, image(call, 2), np.float32([1, 1, *scales]), mode=mode)


@family
def resize(dice, call):
    """The scales are powers of two, so that no rounding picks another pixel."""
    opset, mode, x = (
        dice.pick([11, 13, 19]),
        dice.pick(["nearest", "linear", "cubic"]),
        image(call, 2),
    )
    coordinates = ["half_pixel", "pytorch_half_pixel", "asymmetric"]
    roundings = ["floor", "round_prefer_floor"]
    if mode != "nearest":
        coordinates.append("align_corners")
    if mode == "nearest" and opset == 11:
        coordinates = ["tf_half_pixel_for_nn"]
    else:
        roundings += ["ceil", "round_prefer_ceil"]
    attributes = {"mode": mode, "coordinate_transformation_mode": dice.pick(coordinates)}
    attributes["nearest_mode"] = dice.pick(roundings)
    if mode == "cubic":
        attributes |= {"cubic_coeff_a": -0.5, "exclude_outside": dice.between(0, 1)}
    nothing = np.float32([]) if opset == 11 else None
    source = dice.pick([dice, call])
    if mode != "nearest" and dice.flip():
        sizes = [*x.shape[:2], *several(source, 2, 2, 20)]
        return Node("Resize", opset, x, nothing, nothing, sizes, **attributes)
    scales = np.float32([1, 1, *source.sample([0.5, 2, 4], 2)])
    return Node("Resize", opset, x, nothing, scales, **attributes)


@family
def resize_some_axes(dice, call):
    attributes = {"mode": dice.pick(["linear", "cubic"]), "antialias": 1, "axes": [3, 2]}
    attributes["keep_aspect_ratio_policy"] = dice.pick(["stretch", "not_larger", "not_smaller"])
    return Node("Resize", 19, image(call, 2), None, None, several(dice, 2, 3, 6), **attributes)


@family
def grid_sample(dice, call):
    opset, rank = dice.pick([(16, 2), (20, 2), (22, 3)])
    mode = dice.pick(["linear", "nearest", "cubic"][: 5 - rank])
    mode = "bi" + mode if opset == 16 and mode != "nearest" else mode
    x = image(call, 3, rank)
    grid = call.uniform([len(x), *several(call, rank, 1, 5), rank], -1.4, 1.4)
    attributes = {"mode": mode, "align_corners": dice.between(0, 1)}
    padding = dice.pick(["zeros", "border", "reflection"][: 1 if "cubic" in mode else 3])
    return Node("GridSample", opset, x, grid, padding_mode=padding, **attributes)


@family
def affine_grid(dice, call):
    rank, n = dice.between(2, 3), call.between(1, 3)
    theta, sizes = call.array([n, rank, rank + 1]), [n, 3, *several(call, rank, 2, 6)]
    return Node("AffineGrid", 20, theta, sizes, align_corners=dice.between(0, 1))


@family
def roi_align(dice, call):
    x, count = image(call, 3), call.between(1, 5)
    starts = call.uniform([count, 2], -4, 16)
    boxes = np.hstack([starts, starts + call.uniform([count, 2], 0, 14)])
    attributes = {"output_height": 3, "output_width": 2, "sampling_ratio": dice.between(1, 3)}
    attributes |= {"mode": dice.pick(["avg", "max"]), "spatial_scale": 0.5}
    images = call.choices([count], len(x))
    return Node("RoiAlign", dice.pick([10, 16]), x, boxes, images, **attributes)


@family
def channel_norms(dice, call):
    x, (weight, bias, mean) = image(call, 6, dice.between(1, 3)), dice.array([3, 6])
    statistics = mean, dice.uniform([6], 0.5, 2)
    return dice.pick(
        [
            Node("BatchNormalization", 9, x, weight, bias, *statistics, momentum=0.8),
            Node(
                "BatchNormalization", 15, x, weight, bias, *statistics, training_mode=1, outputs=3
            ),
            Node("InstanceNormalization", 9, x, weight, bias, epsilon=0.1),
            Node("GroupNormalization", 21, x, weight, bias, num_groups=3),
        ]
    )


@family
def other_norms(dice, call):
    x = call.array([call.between(1, 3), 6, call.between(2, 9), 5])
    weight = dice.array(dice.pick([[5], [1, 5]]))
    return dice.pick(
        [
            Node("LayerNormalization", 17, x, weight, dice.array([5]), axis=-2, outputs=3),
            Node("RMSNormalization", 23, x, weight, axis=dice.between(1, 2)),
            Node("LpNormalization", 9, x, axis=dice.between(-3, 3), p=dice.between(1, 2)),
            Node("MeanVarianceNormalization", 13, x, axes=[1, 2]),
            Node("LRN", 9, x, size=dice.pick([3, 5]), alpha=0.5, beta=0.6, bias=2.0),
        ]
    )


@family
def softmax(dice, call):
    op, opset = dice.pick(["Softmax", "LogSoftmax", "Hardmax"]), dice.pick([9, 11, 11, 13])
    return Node(op, opset, image(call, 3), axis=maybe(dice, dice.between(0, 3)))


@family
def activations(dice, call):
    x = image(call, 3) * call.pick([1, 40])
    op = dice.pick(["Celu", "Elu", "Gelu", "HardSwish", "Mish", "PRelu", "Selu", "Softplus"])
    return Node(op, 20, x, dice.array([3, 1, 1]) if op == "PRelu" else None)


@family
def loss(dice, call):
    x = image(call, 4, dice.between(0, 2))
    labels = call.choices([len(x), *x.shape[2:]], [-100, 0, 1, 2, 3])
    labels.flat[0] = 2
    op = dice.pick(["SoftmaxCrossEntropyLoss", "NegativeLogLikelihoodLoss"])
    weights, reduction = maybe(dice, dice.uniform([4], 1, 2)), dice.pick(["none", "sum", "mean"])
    return Node(op, 13, x, labels, weights, ignore_index=-100, reduction=reduction)


@family
def gemm(dice, call):
    a, b, turns = call.array([call.between(1, 9), 5]), dice.array([5, 7]), several(dice, 2, 0, 1)
    c = dice.array(dice.pick([[], [7], [1, 7]])) if dice.flip() else call.array([len(a), 1])
    a, b = (x.T if turn else x for x, turn in zip((a, b), turns, strict=True))
    return Node("Gemm", 9, a, b, c, transA=turns[0], transB=turns[1], alpha=0.5, beta=-2.0)


@family
def determinant(dice, call):
    order = dice.between(1, 6)
    x = call.array([call.between(2, 4), order, order])
    x[0, :, 0] = 0
    x[1, 0, 0] = 0
    return Node("Det", 11, x)


@family
def attention(dice, call):
    n, length, past, shared = call.between(1, 3), call.between(2, 6), call.between(1, 5), 2
    heads, is_cached = dice.pick([2, 4]), dice.flip()
    inputs = [call.array([n, length, 4 * count]) for count in (heads, shared, shared)]
    mask = call.array([n, 1, length, length + past * is_cached])
    if dice.flip():
        mask = mask > -0.5
        mask[..., 0] = True
    inputs += [maybe(dice, mask), *call.array([2 * is_cached, n, shared, past, 4])]
    attributes = {"q_num_heads": heads, "kv_num_heads": shared, "is_causal": dice.between(0, 1)}
    attributes |= {"softcap": maybe(dice, 2.0), "outputs": 1 + 2 * is_cached}
    return Node("Attention", dice.pick([23, 24]), *inputs, **attributes)


@family
def rotary_embedding(dice, call):
    n, length, turned = call.between(1, 3), call.between(1, 9), dice.pick([4, 8])
    x = call.array(dice.pick([[n, 3, length, 8], [n, length, 24]]))
    tables, positions = dice.array([2, 20, turned // 2]), call.choices([n, length], 20)
    attributes = {"rotary_embedding_dim": turned, "interleaved": dice.between(0, 1)}
    return Node("RotaryEmbedding", 23, x, *tables, positions, num_heads=3, **attributes)


@family
def recurrent(dice, call):
    op, gates, functions = dice.pick([("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3)])
    direction = dice.pick(["forward", "reverse", "bidirectional"])
    ways, n, width = 1 + (direction == "bidirectional"), call.between(1, 4), 5
    rows = gates * width
    inputs = [call.array([3, n, 2]), dice.array([ways, rows, 2]), dice.array([ways, rows, width])]
    optional = [dice.array([ways, 2 * rows]), np.int32(several(call, n, 1, 3))]
    optional.append(call.array([ways, n, width]))
    attributes = {"direction": direction, "hidden_size": width, "clip": maybe(dice, 1.5)}
    if dice.flip():
        attributes["activations"] = ["HardSigmoid", "Softsign", "Tanh"][:functions] * ways
        attributes |= {"activation_alpha": [0.3, 0.1][:ways], "activation_beta": [0.4, 0.6][:ways]}
    if op == "GRU":
        attributes["linear_before_reset"] = dice.between(0, 1)
    if op == "LSTM":
        optional += [call.array([ways, n, width]), dice.array([ways, 3 * width])]
        attributes["input_forget"] = dice.between(0, 1)
    inputs += [maybe(dice, x) for x in optional]
    return Node(op, dice.pick([9, 14]), *inputs, outputs=2 + (op == "LSTM"), **attributes)


@family
def quantize(dice, call):
    dtype, x = dice.pick(["u8", "i8", "i16"]), 100 * call.array([call.between(1, 4), 7, 3])
    shape, block = dice.pick([([], 0), ([7], 0), ([len(x), 3, 3], 3)])
    source = call if block else dice
    parameters = source.uniform(shape, 0.5, 2), source.array(shape, dtype)
    if dice.flip():
        return Node("QuantizeLinear", 21, x, *parameters, block_size=block)
    return Node("DequantizeLinear", 21, call.array(x.shape, dtype), *parameters, block_size=block)


@family
def integer_products(dice, call):
    """The sums pass 2^24, beyond which an f32 would round."""
    zeros = np.uint8(dice.between(0, 9)), np.uint8(dice.between(0, 9))
    if dice.flip():
        a, b = call.array([call.between(1, 9), 2000], "u8"), dice.array([2000, 6], "u8")
        return Node("MatMulInteger", 10, a, b, zeros[0], dice.array([6], "u8") // 20)
    attributes = sliding(dice, 2)
    weights = dice.array([3, 600, *attributes["kernel_shape"]], "u8")
    return Node("ConvInteger", 10, image(call, 600, dtype="u8"), weights, *zeros, **attributes)


@family
def quantized_conv(dice, call):
    """The scales are powers of two, so that every engine rounds the same number."""
    attributes = sliding(dice, 2)
    x = image(call, 2, dtype="u8"), np.float32(0.5), np.uint8(120)
    weights = dice.array([3, 2, *attributes["kernel_shape"]], "u8")
    weights = weights, np.float32([1, 0.5, 2]), np.uint8(128)
    y, bias = (np.float32(128), np.uint8(101)), np.int32(several(dice, 3, -999, 999))
    return Node("QLinearConv", 10, *x, *weights, *y, bias, **attributes)


@family
def spectra(dice, call):
    parts, n = dice.between(1, 2), call.between(1, 3)
    attributes = {"onesided": int(parts == 1 and dice.flip())}
    if dice.flip():
        signal = call.array([n, call.between(12, 40), 1])
        return Node("STFT", 17, signal, dice.between(1, 5), dice.array([9]), **attributes)
    attributes |= {"axis": dice.between(1, 2), "inverse": int(parts == 2 and dice.flip())}
    length = maybe(dice, dice.between(3, 12))
    return Node("DFT", 17, call.array([n, 7, 8, parts]), length, **attributes)
