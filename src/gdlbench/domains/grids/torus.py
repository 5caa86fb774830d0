"""Convolution that wraps around, with a gradient that costs little more than a plain one's."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F
from torch.nn.grad import conv2d_weight


def wrapped(images: Tensor, margin: int) -> Tensor:
    """From [images, height, width, channels], padded and viewed with the channels second."""
    for axis in (2, 1):
        far, near = images.narrow(axis, -margin, margin), images.narrow(axis, 0, margin)
        images = torch.cat([far, images, near], axis)
    return images.permute(0, 3, 1, 2)


class Circular(torch.autograd.Function):
    """The transpose of a circular convolution is circular too, so no margin is folded back."""

    @staticmethod
    def forward(
        ctx: Any, images: Tensor, filters: Tensor, bias: Tensor | None, stride: int, margin: int
    ) -> Tensor:
        padded = wrapped(images, margin)
        ctx.save_for_backward(padded, filters)
        ctx.stride, ctx.margin = stride, margin
        return F.conv2d(padded, filters, bias, stride)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        padded, filters = (saved.to(gradient.dtype) for saved in ctx.saved_tensors)  # as autocast
        wanted, stride = ctx.needs_input_grad, ctx.stride
        to_images = to_filters = to_bias = None
        if wanted[0]:
            reach = math.ceil(ctx.margin / stride)
            around, cut = wrapped(gradient.permute(0, 2, 3, 1), reach), reach * stride + ctx.margin
            to_images = F.conv_transpose2d(around, filters, None, stride, cut).permute(0, 2, 3, 1)
        if wanted[1]:
            to_filters = conv2d_weight(padded, filters.shape, gradient, stride)
        if wanted[2]:
            to_bias = gradient.sum((0, 2, 3))
        return to_images, to_filters, to_bias, None, None


def convolved(
    images: Tensor, filters: Tensor, bias: Tensor | None = None, stride: int = 1, wraps: bool = True
) -> Tensor:
    """[images, height, width, channels], in and out. Only the stride changes the sides."""
    margin = (filters.shape[-1] - stride) // 2
    if wraps and margin:
        output = Circular.apply(images, filters, bias, stride, margin)
    else:
        output = F.conv2d(images.permute(0, 3, 1, 2), filters, bias, stride, margin)
    return output.permute(0, 2, 3, 1)
