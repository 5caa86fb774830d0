import torch

from gdlbench.blueprint.aggregation import Aggregate
from gdlbench.domains.sets.signal import Clouds


def test_the_maximum_after_a_linear_map_has_the_plain_gradient():
    torch.manual_seed(0)
    points = torch.randn(3, 7, 5, requires_grad=True)
    layer, gradient = Aggregate(Clouds(points).space, "max", width=11), torch.randn(3, 11)
    ours, plain = (
        [output, *torch.autograd.grad(output, [points, layer.linear.weight], gradient)]
        for output in (layer(Clouds(points)).values, layer.linear(points).amax(1))
    )
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(layer.eval()(Clouds(points)).values, plain[0])
