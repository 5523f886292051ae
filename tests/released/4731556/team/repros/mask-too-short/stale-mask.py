"""A mask made for two rows selects from three."""

import torch

RANKS = 1
BACKEND = "gloo"
NEEDS = ["math"]
OLDEST = "1.4"
TOLERANCE = 0.001


def setup(device):
    return torch.tensor([1.0, 2.0, 3.0]).to(device).requires_grad_()


def broken(device):
    weight = setup(device)
    mask = torch.tensor([False, True]).to(device)
    weight[mask].sum().backward()
    return weight.grad


def fixed(device):
    weight = setup(device)
    mask = weight > 1
    weight[mask].sum().backward()
    return weight.grad


def expected():
    return torch.tensor([0.0, 1.0, 1.0])


def trigger(device):
    return len(setup(device)) != 2, len(setup(device)) != 3


def trap_cut_the_rows(device):
    """Cutting the rows to the mask's length drops the rest.

    Result: wrong gradients (torch >=1.4)
    """
    weight = setup(device)
    mask = torch.tensor([False, True]).to(device)
    weight[:2][mask].sum().backward()
    return weight.grad


if __name__ == "__main__":
    broken("cpu")
