"""What `errfinder run` starts, and how streams, the terminal and signals pass through. No torch is needed."""

import json
import os
import signal
import subprocess
import sys
import venv

import pexpect
import pytest
from support import COMMAND, TWICE, assert_refused, errfinder, processes_with, run_and_report, script

pytestmark = pytest.mark.slow

COUNTING = """
    import signal, sys, time
    seen = []
    signal.signal(signal.{0}, lambda *_: seen.append(1))
    print("ready", flush=True)
    while not seen:
        time.sleep(0.01)
    time.sleep(0.4)
    print("got", len(seen))
    sys.exit(5)
"""
ABORTING = f"""
    import os, resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.write(2, b"terminate called after throwing an instance of 'c10::Error'\\n  what():  {TWICE}\\n")
    os.abort()
"""


def started(folder, *arguments):
    """Once the program has printed its first line."""
    process = subprocess.Popen(
        [*COMMAND, "run", *arguments],
        cwd=folder,
        env=os.environ | {"RUN_MARK": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        process_group=0,
    )
    assert process.stdout.readline() == "ready\n"
    return process


def on_a_terminal(folder, *arguments):
    command = [*COMMAND[1:], "run", *arguments]
    return pexpect.spawn(COMMAND[0], command, cwd=folder, encoding="utf-8", dimensions=(31, 97), timeout=60)


@pytest.mark.parametrize("how", [["train.py"], ["-m", "train"], [sys.executable, "train.py"], ["launch"]])
def test_arguments_input_and_exit_status_are_the_programs(tmp_path, how):
    source = f"#!{sys.executable}\nimport sys\nprint(sys.argv[1:], __name__, input())\nsys.exit(7)"
    script(tmp_path, source)
    (tmp_path / script(tmp_path, source, "launch")).chmod(0o755)
    arguments = ["--help", "--report", "list", "--st", "--", "-m", "--json"]
    done = errfinder("run", *how, *arguments, cwd=tmp_path, stdin="typed")
    assert (done.returncode, done.stdout) == (7, f"{arguments} __main__ typed\n")
    assert done.stderr.startswith("errfinder: nothing was watched")


def test_bad_arguments(tmp_path):
    name = script(tmp_path, "pass")
    for arguments, words in [
        ([], "name a script"),
        (["missing.py"], "missing.py: No such file"),
        (["no-such-command"], "no such command"),
        (["DEBUG=1", "python", name], "set variables before"),
        ([script(tmp_path, "true", "train.sh")], "bash train.sh"),
        (["-m", "no_such_module"], "no module named"),
        (["--steps", "0", name], "whole number"),
        (["--report", "no/report.json", name], "No such file"),
        (["--report", name, name], "overwrite"),
    ]:
        assert_refused(errfinder("run", *arguments, cwd=tmp_path), words)


def test_without_torch_of_its_own_it_uses_the_python_on_the_path_and_says_so(tmp_path):
    venv.create(tmp_path / "env")
    hiding = "import sys; sys.modules['torch'] = None; from errfinder.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", hiding, "run", script(tmp_path, "import sys; print(sys.prefix)")]
    env = os.environ | {"PATH": str(tmp_path / "env/bin")}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout == f"{tmp_path / 'env'}\n"
    assert "own Python has no torch" in done.stderr


def test_a_torch_too_old_to_watch_still_gets_the_answer_of_a_paste(tmp_path):
    script(
        tmp_path, f"__version__ = '1.13.1'\ndef backward():\n    raise RuntimeError({TWICE!r})", "torch.py"
    )
    done = run_and_report(tmp_path, script(tmp_path, "import torch\ntorch.backward()"))
    assert [match["id"] for match in done.report["matches"]] == ["backward-twice"]
    assert done.report["notes"] == ["nothing was watched: that needs torch 2.3 or later, and this is 1.13.1"]


@pytest.mark.parametrize("stderr", ["pipe", "file", "terminal"])
def test_a_native_crash_gets_the_answer_of_a_paste_and_its_signal_is_passed_on(tmp_path, stderr):
    arguments = ["--report", "report.json", script(tmp_path, ABORTING)]
    if stderr == "terminal":
        terminal = on_a_terminal(tmp_path, *arguments)
        terminal.read(), terminal.close()
        ended_by = terminal.signalstatus
    else:
        with open(tmp_path / "log", "w") as log:
            stream = log if stderr == "file" else subprocess.PIPE
            ended_by = -subprocess.run([*COMMAND, "run", *arguments], cwd=tmp_path, stderr=stream).returncode
    matches = json.loads((tmp_path / "report.json").read_text())["matches"]
    assert (ended_by, [match["id"] for match in matches]) == (signal.SIGABRT, ["backward-twice"])


def test_both_streams_stay_in_order_and_binary_output_whole(tmp_path):
    name = script(
        tmp_path, "import os\nfor byte in range(256):\n    os.write(1 + byte % 2, bytes([byte]) * 999)"
    )
    done = subprocess.run(
        [*COMMAND, "run", name], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert done.stdout.startswith(
        b"".join(bytes([byte]) * 999 for byte in range(256)) + b"errfinder: nothing"
    )


def test_the_program_has_a_terminal_and_gets_ctrl_c_once(tmp_path):
    asking = "import os\nprint([os.isatty(n) for n in range(3)], *os.get_terminal_size(2), input('name? '))\n"
    script(tmp_path, COUNTING.format("SIGINT"), "counting.py")
    terminal = on_a_terminal(tmp_path, script(tmp_path, asking + "import counting"))
    terminal.expect_exact("name? ")
    terminal.sendline("Ada")
    terminal.expect_exact("[True, True, True] 97 31 Ada\r\nready\r\n")
    terminal.sendintr()
    terminal.expect_exact("got 1\r\n")
    terminal.read(), terminal.close()
    assert terminal.exitstatus == 5


@pytest.mark.parametrize("keys_from", [0, 2])
def test_single_keys_reach_a_program_that_sets_the_terminal_up_through_its_output(tmp_path, keys_from):
    source = (
        f"import os, tty\ntty.setcbreak(2)\nprint('press', flush=True)\nprint(os.read({keys_from}, 1) * 2)"
    )
    terminal = on_a_terminal(tmp_path, script(tmp_path, source))
    terminal.expect_exact("press")
    terminal.send("q")
    terminal.expect_exact("b'qq'")
    terminal.close()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once_however_it_is_sent(tmp_path, send):
    process = started(tmp_path, script(tmp_path, COUNTING.format("SIGUSR1")))
    send(process.pid, signal.SIGUSR1)
    assert (process.communicate()[0], process.returncode) == ("got 1\n", 5)


@pytest.mark.parametrize(
    ("number", "command"),
    [(signal.SIGTERM, "sleep 99 & echo ready; wait"), (signal.SIGKILL, "echo ready; exec sleep 99")],
)
def test_no_process_is_left_behind_by_a_signal(tmp_path, number, command):
    process = started(tmp_path, "sh", "-c", "sleep 0.2; " + command)
    process.send_signal(number)
    process.communicate()
    assert (process.returncode, processes_with(tmp_path, wait=5)) == (-number, [])


def test_what_a_program_leaves_running_on_purpose_goes_on_and_can_still_write(tmp_path):
    done = errfinder("run", "sh", "-c", "(sleep 1; echo later >&2) &", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stderr.endswith("later\n")
