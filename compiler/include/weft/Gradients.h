// Reverse-mode differentiation. A gradient is made of the ops in weft/Ops.h, so it fuses like any
// graph and can be differentiated again. Only the gradients that are asked for are computed.
//
// A gradient has the shape and dtype of its input, which must be float or complex. That of a masked
// input is masked where none arrived. That of a plain input is plain, and 0 there.
#pragma once

#include "weft/Graph.h"

namespace weft {

// These three give a new Graph, and leave `graph` as it is. `inputs` names the inputs to
// differentiate for: by default, all that are float or complex. The gradient for `x` is the output
// `x.grad`, and the gradients come in the order of `inputs`. An error starts with the caller's
// line, unless `caller` is `{}`.

/// The gradients of the first output, which must be real and have one element.
WEFT_EXPORT Result<Graph> grad(const Graph &graph, const std::vector<std::string> &inputs = {},
                               Caller caller = Caller::current());
/// The outputs of `graph`, and then those of `grad`.
WEFT_EXPORT Result<Graph> valueAndGrad(const Graph &graph,
                                       const std::vector<std::string> &inputs = {},
                                       Caller caller = Caller::current());
/// The gradients of the sum of each float or complex output `y` times its cotangent, which is a new
/// input `y.grad`. Those come after the inputs of `graph`.
WEFT_EXPORT Result<Graph> vjp(const Graph &graph, const std::vector<std::string> &inputs = {},
                              Caller caller = Caller::current());

// These two add to the graph of their tensors, and give one gradient for each of `xs`, which need
// not be inputs. After a mistake, each of the gradients carries it.

/// `y` must be real and have one element.
WEFT_EXPORT Tensors grad(const Tensor &y, const std::vector<Tensor> &xs,
                         Caller caller = Caller::current());
/// Each of `ys` has a cotangent of its own shape and dtype.
WEFT_EXPORT Tensors vjp(const std::vector<Tensor> &ys, const std::vector<Tensor> &xs,
                        const std::vector<Tensor> &cotangents, Caller caller = Caller::current());

} // namespace weft
