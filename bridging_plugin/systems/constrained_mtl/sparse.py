"""The pair scorers' two costly steps, with backward passes that skip pairs without a gradient.

Under equation 12 only a few pairs of each mention have one. The result is exact under any loss.
`network.py` has the plain form of each, which serves for prediction and on a GPU.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from bridging_plugin.network.layers import select

# Few enough for their products to stay in the processor's cache.
PAIRS_PER_BLOCK = 512


class Products(Function):
    """`(own[:, None] * spans[others]) @ weight.T`, which never holds all products at once."""

    @staticmethod
    def forward(ctx: Any, own: Tensor, spans: Tensor, others: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(own, spans, others, weight)
        result = own.new_empty(*others.shape, len(weight))
        count = max(1, PAIRS_PER_BLOCK // others.size(1))
        for first in range(0, len(own), count):
            rows = slice(first, first + count)
            products = select(spans, others[rows]).mul_(own[rows, None]).flatten(0, 1)
            result[rows].flatten(0, 1).copy_((weight @ products.T).T)
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        own, spans, others, weight = ctx.saved_tensors
        of_own, of_spans, of_weight = map(torch.zeros_like, (own, spans, weight))
        gradient = gradient.flatten(0, 1)
        for pairs in gradient.norm(1, dim=1).nonzero()[:, 0].split(PAIRS_PER_BLOCK):
            rows, columns = pairs // others.size(1), others.take(pairs)
            left, right, given = select(own, rows), select(spans, columns), select(gradient, pairs)
            of_weight.addmm_(given.T, left * right)
            of_products = given @ weight
            of_own.index_add_(0, rows, right.mul_(of_products))
            of_spans.index_add_(0, columns, left.mul_(of_products))
        return of_own, of_spans, None, of_weight


class TwoLayers(Function):
    """`(relu(hidden @ weight.T + bias) * last[:, None]).sum(2)`, for `last` of (rows, size)."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, last: Tensor) -> Tensor:
        inner = (hidden @ weight.T).add_(bias).relu_()
        ctx.save_for_backward(hidden, weight, inner, last)
        return torch.bmm(last[:, None], inner.mT)[:, 0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        hidden, weight, inner, last = ctx.saved_tensors
        pairs = gradient.flatten().nonzero()[:, 0]
        rows, given = pairs // gradient.size(1), gradient.take(pairs)[:, None]
        inner = select(inner.flatten(0, 1), pairs)
        of_inner = select(last, rows).mul_(given).mul_(inner.sign())
        of_hidden = torch.zeros_like(hidden)
        of_hidden.flatten(0, 1).index_copy_(0, pairs, of_inner @ weight)
        of_weight = of_inner.T @ select(hidden.flatten(0, 1), pairs)
        of_last = torch.zeros_like(last).index_add_(0, rows, inner.mul_(given))
        return of_hidden, of_weight, of_inner.sum(0), of_last
