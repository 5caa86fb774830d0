import copy

import torch

from gdlbench.training.optimiser import AdamW, Muon


def test_its_steps_are_torchs_and_an_unused_weight_stays():
    torch.manual_seed(0)
    ours = torch.nn.ModuleList([torch.nn.Linear(3, 2), torch.nn.Linear(1, 1)])
    plain = copy.deepcopy(ours)
    lean = AdamW(list(ours.parameters()), weight_decay=0.3)
    stock = torch.optim.AdamW(plain.parameters(), weight_decay=0.3)
    for lr in (0.1, 0.03, 0.2):
        rows = torch.randn(5, 3)
        for network in (ours, plain):
            network[0](rows).square().sum().backward()
        lean.descend(torch.tensor(lr))
        stock.param_groups[0]["lr"] = lr
        stock.step()
        stock.zero_grad()
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())


def test_muon_follows_torchs_for_matrices_and_adamw_for_the_rest():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(*(torch.nn.Linear(*shape) for shape in [(3, 6), (6, 6), (6, 6)]))
    plain, start = copy.deepcopy(ours), copy.deepcopy(ours.state_dict())
    lean = Muon(list(ours.parameters()), weight_decay=0.3)
    shared = {"lr": 0.01, "weight_decay": 0.3}
    stock = (
        torch.optim.Muon([p.weight for p in plain], adjust_lr_fn="match_rms_adamw", **shared),
        torch.optim.AdamW([p.bias for p in plain], betas=(0.95, 0.99), **shared),
    )
    for _ in range(3):
        for first, second in zip(ours.parameters(), plain.parameters(), strict=True):
            first.grad = torch.randn_like(first)
            second.grad = first.grad.clone()
        lean.descend(torch.tensor(0.01))
        for optimiser in stock:
            optimiser.step()
    for name, expected in plain.state_dict().items():  # torch's steps are in bfloat16
        assert (ours.state_dict()[name] - expected).norm() < 0.05 * (expected - start[name]).norm()


def test_muon_survives_a_layer_whose_gradient_has_faded_away():
    torch.manual_seed(0)
    for size in 1e-20, 1e-24, 1e-28, 0:
        weight = torch.nn.Parameter(torch.ones(8, 8))
        weight.grad = size * torch.randn(8, 8)
        Muon([weight], 0).descend(torch.tensor(0.01))
        assert (weight - 1).abs().max() < 0.01
