"""No Mac runs these tests, so each repro meant for MPS runs on the CPU while its ops are watched."""

import json
import subprocess
import sys

import pytest
from support import ENTRIES, REPRO, ROOT

pytestmark = pytest.mark.slow

# Their whole point is that MPS refuses them.
REFUSED_ON_PURPOSE = ("mps-float64", "mps-op-not-implemented")


def unfit_for_mps(scripts):
    done = subprocess.run(
        [sys.executable, ROOT / "tests/mps_watch.py", *scripts], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_watch_notices_float64_and_missing_kernels(tmp_path):
    sources = {
        "sound": REPRO,
        "double": REPRO.replace("weight.exp()", "weight.double().exp()"),
        "geqrf": REPRO.replace("(loss + loss).backward()", "torch.geqrf(weight.detach().diag())"),
    }
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    found = unfit_for_mps(tmp_path / name for name in sources)
    assert found == {str(tmp_path / "double"): ["float64"], str(tmp_path / "geqrf"): ["geqrf"]}


def test_repros_meant_for_mps_use_no_float64_and_no_op_that_it_lacks():
    scripts = [
        cause.repro.path
        for entry in ENTRIES
        for cause in entry.causes
        if entry.id not in REFUSED_ON_PURPOSE and entry.kind != "crash"
        if cause.repro and cause.repro.uses_device and cause.repro.ranks == 1
        if any(scope.holds("mps", "2.13.0") for scope in cause.affected + cause.unaffected)
    ]
    assert len(scripts) > 30
    assert unfit_for_mps(scripts) == {}
