"""What watching costs a training step on one CPU thread, with anomaly mode beside it."""

import contextlib
import io
import statistics
import time
import warnings
from functools import partial

import torch
from harness import medians, report
from torch import nn

import errfinder

STEPS = 15


def mlp():
    layers = (nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10))
    return nn.Sequential(*layers), torch.randn(64, 784)


def convnet():
    def block(before, after):
        return (
            nn.Conv2d(before, after, 3, padding=1),
            nn.BatchNorm2d(after),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(2),
        )

    return nn.Sequential(*block(3, 16), *block(16, 32), nn.Flatten(), nn.Linear(2048, 10)), torch.randn(
        16, 3, 32, 32
    )


def transformer():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(64, 4, 128, batch_first=True), 2)
    return nn.Sequential(nn.Embedding(100, 64), encoder, nn.Flatten(), nn.Linear(2048, 10)), torch.randint(
        100, (8, 32)
    )


def classifier(build):
    model, batch = build()
    labels = torch.randint(10, (len(batch),))
    return model, lambda: nn.functional.cross_entropy(model(batch), labels)


def lstm_cell_loop():
    model = nn.ModuleList([nn.LSTMCell(16, 32), nn.Linear(32, 1)])
    series, target = torch.randn(50, 8, 16), torch.randn(8, 50)

    def loss():
        state, outputs = None, []
        for reading in series:
            state = model[0](reading, state)
            outputs.append(model[1](state[0]))
        return nn.functional.mse_loss(torch.cat(outputs, 1), target)

    return model, loss


def reinforce():
    policy = nn.Sequential(nn.Linear(4, 64), nn.ReLU(), nn.Linear(64, 2), nn.Softmax(-1))

    def loss():
        state, log_probabilities, rewards = torch.zeros(4), [], []
        for _ in range(50):
            choice = torch.distributions.Categorical(policy(state))
            action = choice.sample()
            log_probabilities.append(choice.log_prob(action))
            rewards.append(float(action.item()))
            state = 0.9 * state + torch.randn(4)
        returns = torch.tensor(rewards).flip(0).cumsum(0).flip(0)
        return -(torch.stack(log_probabilities) * (returns - returns.mean())).sum()

    return policy, loss


WORKLOADS = {
    "mlp": (partial(classifier, mlp), 1.5),
    "convnet": (partial(classifier, convnet), 1.5),
    "transformer": (partial(classifier, transformer), 1.5),
    "LSTMCell loop": (lstm_cell_loop, 2.5),
    "REINFORCE": (reinforce, 2.5),
}


def train(loss_of_step, optimizer, watching) -> float:
    """The median step, which a busy moment does not move."""
    seconds = []
    with watching():
        for _ in range(STEPS):
            start = time.perf_counter()
            loss = loss_of_step()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            loss.item()
            seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    idle = partial(errfinder.watch, after=10**9)
    for name, (build, target) in WORKLOADS.items():
        model, loss_of_step = build()
        run = partial(train, loss_of_step, torch.optim.Adam(model.parameters(), lr=1e-5))
        ways = (contextlib.nullcontext, errfinder.watch, torch.autograd.detect_anomaly, idle)
        with contextlib.redirect_stderr(io.StringIO()):
            plain, traced, anomaly, waiting = medians(15, *(partial(run, way) for way in ways))
        report(f"{name}: watched / plain", traced, plain, target)
        report("  anomaly mode / plain", anomaly, plain)
        report("  before --after N / plain", waiting, plain, 1.05)
