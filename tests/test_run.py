"""`errfinder run` as a process, under torchrun and trainers, and the extension in a real kernel."""

import json
import os
import subprocess
import sys
import textwrap

import pytest
from jupyter_client.manager import start_new_kernel
from support import ROOT, assert_refused, errfinder

pytestmark = pytest.mark.slow

BUGGY = ROOT / "examples/train.py"


def script(folder, source, name="train.py"):
    (folder / name).write_text(textwrap.dedent(source))
    return name


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def first_culprit(report):
    match = json.loads(report.read_text())["matches"][0]
    return match["id"], match["causes"][0]["id"], match["culprits"][0]["code"]


def test_the_traceback_is_pythons_own_and_the_answer_follows(tmp_path):
    plain, traced = python(BUGGY), errfinder("run", "--report", tmp_path / "report.json", BUGGY)
    assert (traced.returncode, traced.stdout) == (plain.returncode, plain.stdout) == (1, "")
    assert traced.stderr.startswith(plain.stderr)
    assert "train.py:14  out += x" in traced.stderr
    assert first_culprit(tmp_path / "report.json") == (
        "inplace-modified",
        "overwritten-activation",
        "out += x",
    )


@pytest.mark.parametrize("how", [["train.py"], ["-m", "train"]])
def test_arguments_output_warnings_and_exit_status_are_the_programs(tmp_path, how):
    script(
        tmp_path,
        """
        import os, sys
        os.environ["OMP_NUM_THREADS"] = "1"
        import torch
        torch.manual_seed(0)
        print(sys.argv, sys.path[0], __name__, __file__, torch.get_num_threads(), input())
        weight = torch.randn(3, requires_grad=True)
        for _ in range(2):
            torch.nn.functional.mse_loss(weight, torch.rand(3, 1)).backward()
            torch.tensor(weight)
        print(weight.grad, torch.rand(1))
        sys.exit(7)
        """,
    )
    arguments = [*how, "--help", "--report", "list", "--", "-m", "--json"]
    plain = python(*arguments, cwd=tmp_path, input="typed")
    traced = errfinder("run", *arguments, cwd=tmp_path, stdin="typed")
    assert (traced.returncode, traced.stdout, traced.stderr) == (7, plain.stdout, plain.stderr)
    assert plain.stderr.count("UserWarning") == 2


@pytest.mark.parametrize("source", ["{}['missing']", "def broken(:", "raise KeyboardInterrupt"])
def test_an_error_that_is_not_torchs_is_left_alone(tmp_path, source):
    plain, traced = python(script(tmp_path, source), cwd=tmp_path), errfinder("run", "train.py", cwd=tmp_path)
    assert (traced.returncode, traced.stderr) == (plain.returncode, plain.stderr)


def test_bad_arguments(tmp_path):
    assert_refused(errfinder("run"), "name a script")
    assert_refused(errfinder("run", "missing.py"), "missing.py: No such file")
    assert_refused(errfinder("run", "-m", "no_such_module"), "no module named")
    assert_refused(errfinder("run", "--after", "0", BUGGY), "whole number")
    assert_refused(errfinder("run", "--report", tmp_path / "no/report.json", BUGGY), "No such file")
    assert_refused(errfinder("run", "--report", script(tmp_path, "pass"), BUGGY, cwd=tmp_path), "overwrite")


def test_under_torch_compile_it_steps_aside_and_says_so(tmp_path):
    source = """
        import torch
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.ReLU())
        compiled = torch.compile(model, backend="aot_eager", fullgraph=True)
        for _ in range(2):
            compiled(torch.randn(2, 3)).sum().backward()
        print(model[0].weight.grad)
        """
    plain, traced = python(script(tmp_path, source), cwd=tmp_path), errfinder("run", "train.py", cwd=tmp_path)
    assert (traced.returncode, traced.stdout) == (0, plain.stdout)
    assert traced.stderr.count("uses torch.compile") == 1


def test_under_torchrun_each_rank_writes_its_report(tmp_path):
    source = """
        import signal, torch
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # torchrun ends the other ranks as soon as one has gone
        torch.distributed.init_process_group("gloo")
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(3, 3))
        out = model(torch.randn(2, 3)).exp()
        out -= 1
        torch.distributed.barrier()
        out.sum().backward()
        """
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
    ]
    command = [
        "--local-addr=127.0.0.1",
        "-m",
        "errfinder",
        "run",
        "--report",
        "out.json",
        script(tmp_path, source),
    ]
    done = python(*launcher, *command, cwd=tmp_path, env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"})
    for rank in (0, 1):
        assert first_culprit(tmp_path / f"out.json.{rank}")[2] == "out -= 1", done.stderr
        assert f"errfinder on rank {rank}" in done.stderr


TRAINERS = {
    "lightning": """
        import lightning, torch
        class Net(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(3, 3)
            def training_step(self, batch, index):
                out = self.layer(batch).sigmoid()
                out *= 2
                return out.sum()
            def configure_optimizers(self):
                return torch.optim.Adam(self.parameters())
        trainer = lightning.Trainer(max_epochs=1, logger=False, enable_checkpointing=False, accelerator="cpu")
        trainer.fit(Net(), torch.utils.data.DataLoader(torch.randn(4, 3), batch_size=2))
        """,
    "transformers": """
        import torch, transformers
        class Net(torch.nn.Linear):
            def forward(self, x):
                out = super().forward(x).sigmoid()
                out *= 2
                return {"loss": out.sum()}
        arguments = transformers.TrainingArguments("out", report_to=[], use_cpu=True)
        transformers.Trainer(Net(3, 3), arguments, train_dataset=[{"x": torch.randn(3)}] * 4).train()
        """,
}


@pytest.mark.parametrize("trainer", TRAINERS)
def test_inside_a_trainer_it_names_the_users_line(tmp_path, trainer):
    name = script(tmp_path, TRAINERS[trainer])
    done = errfinder("run", "--report", "out.json", name, cwd=tmp_path, env={"HF_HUB_OFFLINE": 1})
    assert "no longer watching" not in done.stderr
    assert first_culprit(tmp_path / "out.json") == ("inplace-modified", "overwritten-activation", "out *= 2")


def test_the_extension_in_a_real_kernel(tmp_path):
    manager, client = start_new_kernel(cwd=str(tmp_path))

    def run(cell):
        shown = []
        reply = client.execute_interactive(cell, timeout=120, stop_on_error=False, output_hook=shown.append)
        parts = (message["content"] for message in shown if message["msg_type"] != "execute_input")
        return reply["content"]["status"], "".join(map(json.dumps, parts))

    try:
        assert run("%load_ext errfinder")[0] == "ok"
        status, shown = run(BUGGY.read_text())
        assert status == "error"
        assert shown.index("Hint:") < shown.index("Likely cause")
        assert "%%errfinder" in shown

        status, shown = run("%%errfinder\n" + BUGGY.read_text())
        assert status == "error"
        assert ":15  out += x" in shown
        assert "Likely cause" not in shown
        assert "42" in run("%%errfinder\nanswer = 6\nanswer * 7")[1]
        assert "What to try" not in run("answer / 0")[1]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
