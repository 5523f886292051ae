"""What the tracer blames. These run real torch in this process, through `errfinder.watch()`."""

import gc
import io
import linecache
import math
import runpy
import sys
import textwrap
import weakref

import pytest
import torch
from support import ENTRIES
from torch import nn

import errfinder

TRACED = ("inplace-modified", "no-grad-fn", "backward-twice", "unused-input")
PRELUDE = """\
import numpy as np, torch
from torch import nn
from torch.nn import functional as F
torch.manual_seed(0)
x, y = torch.randn(6, 3), torch.randn(6, 2)
model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
"""


def watched(source):
    source = PRELUDE + textwrap.dedent(source)
    linecache.cache["program.py"] = (len(source), None, source.splitlines(True), "program.py")
    watch = errfinder.watch()
    try:
        with watch:
            exec(compile(source, "program.py", "exec"), {"__name__": "program"})
    except RuntimeError as error:
        assert "errfinder:" in error.__notes__[0]
    assert not [note for note in watch.result.notes if "tracer" in note]
    return watch.result


def repros_of(*error_ids):
    return [
        pytest.param(entry.id, cause, id=f"{entry.id}/{cause.id}")
        for entry in ENTRIES
        for cause in entry.causes
        if entry.id in error_ids and cause.repro.ranks == 1
        if any(scope.holds("cpu", "2.13.0") for scope in cause.affected)
        if not any(scope.holds("cpu", "2.13.0") for scope in cause.unaffected)
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("error_id", "cause"), repros_of(*TRACED, "anomaly-nan"))
def test_a_repro_gets_its_own_cause_and_its_fix_gets_silence(error_id, cause):
    functions = runpy.run_path(cause.repro.path)
    torch.manual_seed(0)
    with pytest.raises(RuntimeError), errfinder.watch() as watch:
        functions["broken"]("cpu")
    match = watch.result.matches[0]
    assert (match.id, match.culprits[0].file) == (error_id, cause.repro.path)
    # Non-finite gradients are ranked by the node, which some causes share.
    assert match.causes[0].id in (cause.id, *(cause.looks_like if error_id not in TRACED else ()))
    assert match.observed == (error_id in TRACED and match.sure)

    torch.manual_seed(0)
    with errfinder.watch() as watch:
        functions["fixed"]("cpu")
    torch.set_grad_enabled(True)
    assert watch.result == errfinder.SearchResult()


# The line at fault ends in `# fault`; the lines around it are harmless twins.
PROGRAMS = {
    "a write through a view": (
        "inplace-modified",
        "overwrote",
        """
        hidden = model[0](x)
        hidden += 1
        out = hidden.sigmoid()
        row = out.view(-1)[:2]
        row.mul_(2)  # fault
        out.add_(1)
        out.sum().backward()
        """,
    ),
    "a step, with the parameter's name": (
        "inplace-modified",
        "`model.2.weight`",
        """
        first, second = model(x).sum(), model(x).pow(2).sum()
        first.backward()
        optimizer.step()  # fault
        second.backward()
        """,
    ),
    "the line that built an in-place layer": (
        "inplace-modified",
        "`net.3`, a Dropout",
        """
        net = nn.Sequential(
            nn.Linear(3, 3),
            nn.ReLU(inplace=True), nn.Sigmoid(),
            nn.Dropout(inplace=True),  # fault
        )
        net(x).sum().backward()
        """,
    ),
    "a tensor that a custom Function saved": (
        "inplace-modified",
        "`scale`",
        """
        class Scale(torch.autograd.Function):
            forward = staticmethod(lambda ctx, a, b: (ctx.save_for_backward(b), a * b)[1])
            backward = staticmethod(lambda ctx, grad: (grad * ctx.saved_tensors[0], None))
        scale = torch.ones(2)
        out = Scale.apply(model(x), scale)
        scale += 1  # fault
        out.sum().backward()
        """,
    ),
    "the argmax that reaches the loss": (
        "no-grad-fn",
        "`argmax`",
        """
        out = model(x)
        accuracy = (out.argmax(1) == 0).float().mean().item()
        picked = out.argmax(1)  # fault
        logged = out.detach().mean()
        F.mse_loss(picked.float(), y[:, 0]).backward()
        """,
    ),
    "the item that comes back": (
        "no-grad-fn",
        "`item`",
        """
        loss = model(x).sum()
        logged = loss.item()
        kept = loss.item()  # fault
        again = loss.item()
        torch.tensor([kept]).sum().backward()
        """,
    ),
    "a detour through numpy": (
        "no-grad-fn",
        "`detach`",
        """
        def smooth(values):
            array = values.detach().numpy()  # fault
            return torch.from_numpy(np.cumsum(array, 0))
        out = model(x)
        peak = out.detach().numpy().max()
        F.mse_loss(smooth(out), smooth(y)).backward()
        """,
    ),
    "no_grad around the student, not the frozen teacher": (
        "no-grad-fn",
        "no_grad",
        """
        teacher = nn.Linear(3, 2).requires_grad_(False)
        target = teacher(x)
        with torch.no_grad():  # fault
            out = model(x)
        (target - out).pow(2).mean().backward()
        """,
    ),
    "the freezing of the last layer": (
        "no-grad-fn",
        "`model.2.weight`",
        """
        model[0].requires_grad_(False)
        for parameter in model[2].parameters():
            parameter.requires_grad = False  # fault
        model(x).sum().backward()
        """,
    ),
    "an unused input": (
        "unused-input",
        "`column`",
        """
        out = model(x.requires_grad_()).sum()
        column = x[:, :1]  # fault
        torch.autograd.grad(out, [x, column])
        """,
    ),
    "the NaN that is not masked away": (
        "anomaly-nan",
        "SqrtBackward0",
        """
        out = model(x)
        root = (out * 0).sqrt()  # fault
        hidden = torch.where(out > 99, out, 0.0).sqrt()
        (root.sum() + hidden.sum()).backward()
        """,
    ),
    "another error in backward, with its gradient": (
        "found-dtype",
        "shape [], strides [], float32, on cpu",
        """
        loss = F.huber_loss(model(x), y.double())  # fault
        (loss * 2).backward()
        """,
    ),
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_line_at_fault_is_named_first(program):
    error_id, words, source = PROGRAMS[program]
    match = watched(source).matches[0]
    assert (match.id, match.sure) == (error_id, True)
    assert match.culprits[0].code.endswith("# fault")
    assert words in match.culprits[0].note
    assert match.observed == (error_id in TRACED)


def test_an_error_without_an_entry_still_gets_its_lines():
    unknown = watched("""
        def refuse(gradient):
            raise RuntimeError("the flux kernel lost its warp")
        class Flux(torch.autograd.Function):
            forward = staticmethod(lambda ctx, a: a * 2)
            backward = staticmethod(lambda ctx, gradient: refuse(gradient))
        out = Flux.apply(model(x))
        (out.t() * torch.ones(2, 6)).sum().backward()
    """).unknown
    assert [culprit.role for culprit in unknown.culprits] == ["raised", "forward"]
    assert unknown.culprits[1].code == "out = Flux.apply(model(x))"
    assert "shape [6, 2], strides [1, 6]" in unknown.culprits[1].note


def test_where_the_data_cannot_be_followed_it_says_so():
    (match,) = watched("""
        first = model(x).sum().item()
        second = model(x).mean().item()
        torch.tensor(first * 2).backward()
    """).matches
    assert not match.sure
    assert match.culprits[0].code == "torch.tensor(first * 2).backward()"


def test_a_step_without_any_gradient_is_warned_of_once(capsys):
    result = watched("""
        for _ in range(3):
            loss = model(x).argmax(1).float().mean()
            loss.requires_grad = True
            loss.backward()
            optimizer.step()
    """)
    assert len(result.notes) == 1
    warning = capsys.readouterr().err
    assert (
        warning.index("argmax")
        < warning.index("loss.requires_grad = True")
        < warning.index("optimizer.step()")
    )


@pytest.mark.parametrize(
    ("loss", "found"), [("model(x).pow(2).sum()", []), ("(model(x) * 0).sqrt().sum()", ["anomaly-nan"])]
)
def test_a_scalers_routine_infinities_are_no_fault_but_lasting_ones_are(loss, found):
    result = watched(f"""
        scaler = torch.amp.GradScaler("cpu", init_scale=2.0**20)
        for _ in range(24):
            optimizer.zero_grad()
            with torch.autocast("cpu", dtype=torch.float16):
                loss = {loss}
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
        assert scaler.get_scale() < 2**20
    """)
    assert [match.id for match in result.matches] == found


def train_a_transformer():
    torch.manual_seed(0)
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 2)
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        optimizer.zero_grad()
        with torch.device("cpu"):
            torch.utils.checkpoint.checkpoint(model, torch.randn(2, 5, 8), use_reentrant=False).pow(
                3
            ).sum().backward()
        optimizer.step()
    padding = torch.arange(5).expand(2, 5) > 2
    with torch.no_grad():
        fused = model.eval()(torch.randn(2, 5, 8), src_key_padding_mask=padding)
    scripted = torch.jit.script(nn.MultiheadAttention(8, 2))(fused, fused, fused)[0]
    per_sample = torch.func.vmap(torch.func.grad(lambda row: row.sin().sum()))(fused)
    saved = io.BytesIO()
    torch.save(
        [fused, scripted.detach(), per_sample, *(one.grad for one in model.parameters()), torch.rand(3)],
        saved,
    )
    return saved.getvalue()


@pytest.mark.filterwarnings("ignore")
def test_numbers_gradients_and_checkpoints_are_the_same_to_the_byte():
    import torch.utils.checkpoint

    before = dict(vars(torch)), dict(vars(nn.Module))
    with errfinder.watch() as watch:
        traced = train_a_transformer()
    assert watch.result == errfinder.SearchResult()
    assert (torch.from_numpy, nn.Module.__init__) == (before[0]["from_numpy"], before[1]["__init__"])
    assert torch._C._len_torch_function_stack() == 0
    assert traced == train_a_transformer()


def test_memory_stays_flat_over_ten_thousand_steps_and_no_tensor_is_kept():
    weight = nn.Parameter(torch.ones(3))
    optimizer, blocks = torch.optim.SGD([weight], lr=0.01), []
    with errfinder.watch():
        for step in range(10_000):
            hidden = (weight * torch.rand(3)).relu_()
            loss = hidden.sum()
            assert math.isfinite(loss.item() + hidden.argmax().item())
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            if step in (999, 9999):
                gc.collect()
                blocks.append(sys.getallocatedblocks())
        kept = weakref.ref(hidden)
        del hidden, loss
        assert kept() is None
    assert blocks[1] - blocks[0] < 500


def test_after_starts_watching_at_the_nth_backward():
    weight = nn.Parameter(torch.ones(3))
    with errfinder.watch(after=3) as watch:
        watching = []
        for _ in range(4):
            watching.append(torch._C._len_torch_function_stack())
            (weight * 0).sqrt().sum().backward()
            assert bool(watch.result.matches) == (len(watching) >= 3)
    assert watching == [0, 0, 1, 1]


def test_a_fault_in_the_tracer_does_not_break_the_program(monkeypatch, capsys):
    monkeypatch.setattr("errfinder.trace.recorder.written_by", lambda *_: 1 / 0)
    weight = nn.Parameter(torch.ones(3))
    with errfinder.watch():
        (weight * 2).sum().backward()
    assert weight.grad.tolist() == [2, 2, 2]
    assert capsys.readouterr().err.count("ZeroDivisionError") == 1
