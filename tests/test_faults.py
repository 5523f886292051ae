"""The answer stays right when the cache, the disk or the pipe does not."""

import json
import os
import resource
import signal
import subprocess
import time

import pexpect
import pytest
from support import COMMAND, EXAMPLE, ROOT, errfinder

pytestmark = pytest.mark.usefixtures("small_kb")

EXAMPLE_FILE = str(ROOT / "examples/traceback.txt")


def assert_answers(cache, **options):
    done = errfinder("--json", EXAMPLE_FILE, env={"XDG_CACHE_HOME": cache}, **options)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["matches"][0]["causes"][0]["id"] == "overwritten-activation"


@pytest.mark.parametrize("cache", ["/proc/no/such/folder", EXAMPLE_FILE], ids=["read-only", "a file"])
def test_a_cache_that_cannot_be_written(cache):
    assert_answers(cache)


def test_a_full_disk_leaves_no_half_written_file(tmp_path):
    assert_answers(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)))
    assert list((tmp_path / "errfinder").iterdir()) == []


@pytest.mark.slow
def test_a_damaged_index_is_built_again(tmp_path):
    assert_answers(tmp_path)
    (index,) = (tmp_path / "errfinder").iterdir()
    sound = index.read_bytes()
    for damaged in (b"", sound[: len(sound) // 2], sound.replace(b"inplace-modified", b"inplace-modifiex")):
        index.write_bytes(damaged)
        assert_answers(tmp_path)
        assert index.read_bytes() != damaged


@pytest.mark.slow
def test_sixteen_first_runs_at_once(tmp_path):
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    runs = [subprocess.Popen([*COMMAND, EXAMPLE_FILE], env=env, stdout=-1, stderr=-2) for _ in range(16)]
    assert {run.communicate()[0].decode() for run in runs} == {errfinder(EXAMPLE_FILE).stdout}
    assert len(list((tmp_path / "errfinder").iterdir())) == 1


@pytest.mark.parametrize("arguments", [[EXAMPLE_FILE], ["list", "--json"], ["show", "backward-twice"]])
def test_a_closed_pipe_ends_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_output_to_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, EXAMPLE_FILE], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "errfinder: cannot write the output: No space left on device\n",
    )


def test_ctrl_c_ends_quietly():
    with subprocess.Popen(COMMAND, stdin=-1, stdout=-1, stderr=-1) as run:
        # More than a pipe holds, so this returns only once errfinder is reading.
        run.stdin.write(b"step 1\n" * 200_000)
        run.send_signal(signal.SIGINT)
        assert run.communicate() == (b"", b"")
    assert run.returncode == 130


def test_a_long_scan_shows_progress_on_a_terminal(tmp_path):
    os.mkfifo(tmp_path / "log")
    child = pexpect.spawn(COMMAND[0], [*COMMAND[1:], str(tmp_path / "log")], timeout=60)
    with open(tmp_path / "log", "wb") as log:
        for _ in range(4):
            log.write(b"step 1\n" * 100_000)
            time.sleep(0.3)
        log.write(EXAMPLE.encode())
    child.expect(r"scanning .*log: \d+ MB")
    child.expect("inplace-modified")


def test_escape_codes_in_a_paste_or_a_file_name_never_reach_the_terminal(tmp_path):
    log = tmp_path / "run\x1b[2J.log"
    log.write_text(EXAMPLE.replace("loss.backward()", "loss[\x1b]0;owned\x07/red].backward()\x9b2J\x1bc"))
    answer = errfinder(log).stdout
    assert "loss[/red].backward()" in answer
    assert answer.replace("\n", "").isprintable()


def test_a_terminal_that_cannot_show_a_path_still_gets_the_answer():
    done = errfinder(stdin=EXAMPLE.replace("train.py", "训练.py"), env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "??.py:24" in done.stdout) == (0, True)
