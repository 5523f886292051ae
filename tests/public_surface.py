"""What programs may rely on, read from the errfinder that is importable.

`python tests/public_surface.py tests/released/COMMIT` records it for a release, whose `team` folder must
be there. test_promises.py holds later commits to each record.
"""

import inspect
import json
import shutil
import sys
import tempfile
from pathlib import Path

from support import EXAMPLE, REPRO, errfinder, errfinder_json, traceback_of, write_entry

import errfinder as package
from errfinder.cli.arguments import build_parser

TEAM_ENTRY = "mask-too-short"
TEAM_PASTE = "On the last batch, with torch 2.1 on the cpu:\n" + traceback_of(
    "The shape of the mask [2] at index 0 does not match the shape of the indexed tensor [3] at index 0",
    code="loss = weight[old_mask].sum()",
    label="IndexError",
)
FAILING_PROGRAM = """\
import torch
def forward():
    out = torch.ones(2, requires_grad=True).exp()
    out += 1
    return out
forward().sum().backward()
"""
UNKNOWN_IN_BACKWARD = """\
import torch
out = torch.ones(2, requires_grad=True).exp()
out.register_hook(lambda gradient: {}["the flux kernel lost its warp"])
out.sum().backward()
"""
# Each runs in a folder that `write_inputs` filled.
COMMAND_LINES = (
    "--version",
    "--help",
    "--no-such-option",
    "traceback.txt",
    "search --json traceback.txt",
    "search -- zqzq",
    "missing.log",
    "list",
    "backward-twice",
    "show backward-twice/two-losses --repro",
    "show no-such-entry",
    "check sound",
    "check unloadable",
    "new another-error --kb new",
    "tui",
    "verify backward-twice/usual --kb sound --device cpu",
    "verify backward-twice/usual --kb false --device cpu",
    "verify backward-twice --device toaster",
    "run exits.py 0",
    "run -m exits 7",
    "run --after 2 -- exits.py 3",
    "run raises.py",
    "run missing.py",
    "run -m no_such_module",
)


def ids():
    listed = errfinder_json("list")["errors"]
    return {error["id"]: [cause["id"] for cause in error["causes"]] for error in listed}


def options():
    """For each command, each option or argument with how many values it takes and its default."""
    commands = next(action.choices for action in build_parser()._actions if action.dest == "command")
    return {
        name: {
            flag: [action.nargs, action.default]
            for action in parser._actions
            for flag in action.option_strings or [f"argument {action.dest}"]
        }
        for name, parser in commands.items()
    }


def python_names():
    """For each public name, its fields in order, its parameters, or its base classes."""

    def described(value):
        if hasattr(value, "_fields"):
            return list(value._fields)
        if inspect.isclass(value):
            return [base.__name__ for base in value.__bases__]
        parameters = inspect.signature(value).parameters.values()
        return [one.name if one.default is one.empty else f"{one.name}={one.default!r}" for one in parameters]

    return {name: described(getattr(package, name)) for name in package.__all__}


def write_inputs(folder):
    wording = "Trying to backward through the graph a second time"
    write_entry(folder / "sound", "backward-twice", {"usual": REPRO}, wording)
    write_entry(folder / "false", "backward-twice", {"usual": REPRO.replace("2 *", "3 *")}, wording)
    write_entry(folder / "unloadable", "widget", {"usual": "def broken(:"})
    (folder / "traceback.txt").write_text(EXAMPLE)
    (folder / "exits.py").write_text("import sys\nsys.exit(int(sys.argv[1]))\n")
    (folder / "raises.py").write_text("raise ValueError\n")


def exit_code(line, folder):
    return errfinder(*line.split(), cwd=folder).returncode


def json_fields(team, folder):
    """For each document, every path such as `matches[].id` with the JSON types that were seen there."""

    def report_of(source):
        (folder / "train.py").write_text(source)
        errfinder("run", "--report", "report.json", "train.py", cwd=folder)
        return json.loads((folder / "report.json").read_text())

    forward = 'Traceback of forward call that caused the error:\n  File "a.py", line 1, in f\n    y = x\n'
    (folder / "rank.log").write_text("".join(f"[rank1]: {line}\n" for line in EXAMPLE.splitlines()))
    documents = {
        "search": [
            errfinder_json(stdin=forward + EXAMPLE),
            errfinder_json("rank.log", cwd=folder),
            errfinder_json(stdin=traceback_of("the flux kernel lost its warp")),
            errfinder_json("hidden state lstm"),
        ],
        "run": [report_of(FAILING_PROGRAM), report_of(UNKNOWN_IN_BACKWARD)],
        "list": [errfinder_json("list")],
        "show": [errfinder_json("show", TEAM_ENTRY, "--kb", team)],
        "verify": [errfinder_json("verify", TEAM_ENTRY, "--kb", team, "--device", "cpu")],
    }
    return {name: _types_by_path(examples) for name, examples in documents.items()}


def _types_by_path(examples):
    found = {}

    def visit(path, value):
        kind = "number" if type(value) in (int, float) else type(value).__name__
        found.setdefault(path, set()).add(kind)
        if isinstance(value, dict):
            for name, field in value.items():
                visit(f"{path}.{name}".lstrip("."), field)
        elif isinstance(value, list):
            for item in value:
                visit(f"{path}[]", item)

    for example in examples:
        visit("", example)
    return {path: sorted(kinds) for path, kinds in found.items() if path}


def team_answers(team):
    (match,) = errfinder_json("--kb", team, stdin=TEAM_PASTE)["matches"]
    return {
        "show": errfinder_json("show", TEAM_ENTRY, "--kb", team),
        "search": {"id": match["id"], "causes": [cause["id"] for cause in match["causes"]]},
    }


def record(release):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        team = shutil.copytree(release / "team", folder / "team")
        records = {
            "ids": ids(),
            "options": options(),
            "python_names": python_names(),
            "exit_codes": {line: exit_code(line, folder) for line in COMMAND_LINES},
            "json_fields": json_fields(team, folder),
            "team_answers": team_answers(team),
        }
    for name, value in records.items():
        (release / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
