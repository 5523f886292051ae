"""`errfinder run` under launchers, trainers and pytest."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import first_culprit, processes_with, run_and_report, script

pytestmark = pytest.mark.slow

BIN = Path(sys.executable).parent
ON_LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1"}
TORCHRUN = [
    BIN / "torchrun",
    "--nproc-per-node=2",
    "--rdzv-backend=c10d",
    "--rdzv-endpoint=127.0.0.1:0",
    "--local-addr=127.0.0.1",
]
OVERWRITTEN = "inplace-modified/overwritten-activation"
ON_RANKS = """
    import atexit, signal, torch
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # torchrun ends the other ranks as soon as one has gone
    atexit.register(lambda: open("saved", "w"))
    torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(3, 3))
    for step in range(3):
        out = model(torch.randn(2, 3)).exp()
        if step == 2 and torch.distributed.get_rank() in {}:
            out -= 1
        torch.distributed.barrier()
        out.sum().backward()
        print("done", step)
"""


def test_torchruns_ranks_give_one_answer_with_the_rank_and_the_step(tmp_path):
    done = run_and_report(tmp_path, *TORCHRUN, script(tmp_path, ON_RANKS.format([1])), env=ON_LOOPBACK)
    match = done.report["matches"][0]
    assert first_culprit(done.report) == (OVERWRITTEN, "out -= 1"), done.stderr
    assert (done.returncode, match["ranks"], match["rank"], match["step"]) == (1, [1], 1, 3)
    assert done.stderr.count("More: errfinder show") == 1
    assert "in step 3, on rank 1" in done.stderr


def test_steps_ends_every_rank_before_its_exit_handlers(tmp_path):
    name, mark = script(tmp_path, ON_RANKS.format([])), {"RUN_MARK": tmp_path}
    done = run_and_report(tmp_path, "--steps", 2, *TORCHRUN, name, env=ON_LOOPBACK | mark)
    assert (done.returncode, done.stdout.count("done"), done.report["matches"]) == (0, 2, [])
    assert "Traceback" not in done.stderr
    assert (processes_with(tmp_path), (tmp_path / "saved").exists()) == ([], False)


def test_where_each_rank_starts_errfinder_each_writes_its_report(tmp_path):
    command = ["-m", "errfinder", "run", "--report", "out.json", script(tmp_path, ON_RANKS.format([0, 1]))]
    done = subprocess.run(
        [*TORCHRUN, *command], cwd=tmp_path, env=os.environ | ON_LOOPBACK, capture_output=True, text=True
    )
    for rank in (0, 1):
        report = json.loads((tmp_path / f"out.json.{rank}").read_text())
        assert first_culprit(report)[1] == "out -= 1", done.stderr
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


@pytest.mark.parametrize(
    ("trainer", "launcher"), [("lightning", []), ("transformers", [BIN / "accelerate", "launch", "--cpu"])]
)
def test_inside_a_trainer_it_names_the_users_line(tmp_path, trainer, launcher):
    done = run_and_report(tmp_path, *launcher, script(tmp_path, TRAINERS[trainer]), env=ON_LOOPBACK)
    assert (first_culprit(done.report), done.report["notes"]) == ((OVERWRITTEN, "out *= 2"), [])


def test_under_pytest_each_answer_names_its_test_and_expected_errors_are_left_out(tmp_path):
    source = """
        import pytest, torch
        def overwritten():
            out = torch.ones(2, requires_grad=True).exp()
            out += 1
            out.sum().backward()
        def test_expects_it():
            with pytest.raises(RuntimeError):
                overwritten()
        @pytest.mark.xfail
        def test_known_to_fail():
            overwritten()
        def test_write():
            overwritten()
        def test_cut():
            torch.ones(2, requires_grad=True).detach().sum().backward()
        def test_sum():
            assert torch.ones(2).sum() == 3
        """
    done = run_and_report(tmp_path, BIN / "pytest", script(tmp_path, source, "test_net.py"))
    assert [(match["id"], match["test"]) for match in done.report["matches"]] == [
        ("inplace-modified", "test_net.py::test_write"),
        ("no-grad-fn", "test_net.py::test_cut"),
    ]
    assert "3 failed, 1 passed, 1 xfailed" in done.stdout
    assert "in test_net.py::test_cut" in done.stderr
    assert "handle_torch_function" not in done.stdout
    assert "probe/" not in done.stdout
