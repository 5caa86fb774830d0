"""Convolution that wraps around, with a gradient that costs little more than a plain one's.

Images here are [images, channels, height, width], as torch has them, in channels-last memory.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.grad import conv2d_weight


def wrapped(images: Tensor, margin: int) -> Tensor:
    """Circular padding, with fewer copies than F.pad."""
    images = images.permute(0, 2, 3, 1)
    for axis in (2, 1):
        far, near = images.narrow(axis, -margin, margin), images.narrow(axis, 0, margin)
        images = torch.cat([far, images, near], axis)
    return images.permute(0, 3, 1, 2)


class Circular(torch.autograd.Function):
    """The transpose of a circular convolution is circular too, so no margin is folded back.

    The gradient goes to `images`. Only second derivatives pass through `padded`.
    """

    @staticmethod
    def forward(
        ctx: Any, images: Tensor, filters: Tensor, bias: Tensor | None, padded: Tensor, stride: int
    ) -> Tensor:
        ctx.save_for_backward(padded, filters)
        ctx.stride, ctx.margin = stride, (padded.shape[2] - images.shape[2]) // 2
        return F.conv2d(padded, filters, bias, stride)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        padded, filters = (saved.to(gradient.dtype) for saved in ctx.saved_tensors)  # as autocast
        wanted, stride = ctx.needs_input_grad, ctx.stride
        to_images = to_filters = to_bias = None
        if wanted[0]:
            reach = math.ceil(ctx.margin / stride)
            around, cut = wrapped(gradient, reach), reach * stride + ctx.margin
            to_images = F.conv_transpose2d(around, filters, None, stride, cut)
        if wanted[1]:
            to_filters = conv2d_weight(padded, filters.shape, gradient, stride)
        if wanted[2]:
            to_bias = gradient.sum((0, 2, 3))
        return to_images, to_filters, to_bias, None, None


def convolved(
    images: Tensor, filters: Tensor, bias: Tensor | None = None, stride: int = 1, wraps: bool = True
) -> Tensor:
    """Padded so that only the stride changes the sides."""
    margin = (filters.shape[-1] - stride) // 2
    if wraps and margin:
        return Circular.apply(images, filters, bias, wrapped(images, margin), stride)
    return F.conv2d(images, filters, bias, stride, margin)
