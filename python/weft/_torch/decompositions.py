"""The ops that PyTorch's own decompositions write in ops that Weft has."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import get_decompositions

# None draws random numbers, so a seed gives what it gives in eager.
DECOMPOSED = """
    _batch_norm_no_update _batch_norm_with_update _batch_norm_with_update_functional _fused_rms_norm
    _fused_rms_norm_backward _log_softmax_backward_data _native_batch_norm_legit
    _native_batch_norm_legit_functional _prelu_kernel _prelu_kernel_backward _safe_softmax
    _softmax_backward_data _unsafe_masked_index _unsafe_masked_index_put_accumulate
    _weight_norm_interface addcdiv addcmul addmv addr alias_copy aminmax batch_norm_backward
    binary_cross_entropy binary_cross_entropy_backward binary_cross_entropy_with_logits celu
    channel_shuffle col2im count_nonzero cudnn_batch_norm cudnn_batch_norm_backward diag_embed
    diagonal_backward diagonal_copy elu elu_backward embedding_dense_backward expand_copy eye
    gelu_backward glu glu_backward hardshrink hardsigmoid hardsigmoid_backward hardswish
    hardswish_backward hardtanh hardtanh_backward heaviside huber_loss huber_loss_backward im2col
    index_copy index_fill isneginf isposinf leaky_relu_backward lerp linalg_cross linspace
    log_sigmoid_backward log_sigmoid_forward logit_backward mish mish_backward mse_loss
    mse_loss_backward nansum narrow_copy native_batch_norm_backward native_dropout_backward
    native_group_norm_backward native_layer_norm_backward nll_loss2d_backward nll_loss2d_forward
    nll_loss_backward nll_loss_forward permute_copy pixel_shuffle pixel_unshuffle roll rot90
    select_backward sigmoid_backward silu_backward slice_backward smooth_l1_loss
    smooth_l1_loss_backward soft_margin_loss soft_margin_loss_backward softplus softplus_backward
    softshrink softshrink_backward special_entr special_xlog1py squeeze_copy t_copy take
    tanh_backward threshold threshold_backward trace transpose_copy tril triu unfold_backward
    unsqueeze_copy view_copy xlogy
""".split()  # noqa: SIM905


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    aten = torch.ops.aten
    return get_decompositions([getattr(aten, name) for name in DECOMPOSED if hasattr(aten, name)])
