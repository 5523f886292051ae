"""Programs and files made for a released commit keep working. tests/released has what each one offered."""

import json
import shutil
from pathlib import Path

import public_surface as surface
import pytest
from support import errfinder

import errfinder as package

RELEASES = sorted((Path(__file__).parent / "released").iterdir())


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def missing_from(current, promised, path=""):
    """The paths in `promised` that `current` lacks or has changed. It may have more fields."""
    if isinstance(promised, dict) and isinstance(current, dict):
        return [
            lost
            for name, value in promised.items()
            for lost in missing_from(current.get(name, "missing"), value, f"{path}/{name}")
        ]
    if isinstance(promised, list) and isinstance(current, list) and len(promised) == len(current):
        return missing_from(dict(enumerate(current)), dict(enumerate(promised)), path)
    return [] if current == promised else [path]


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def team(release, tmp_path):
    return shutil.copytree(release / "team", tmp_path / "team")


def test_a_lost_or_changed_field_is_noticed_and_a_new_one_is_not():
    promised = {"kept": [{"a": 1}], "changed": [{"a": 1}], "lost": None}
    current = {"kept": [{"a": 1, "new": 2}], "changed": [{"a": 2}]}
    assert missing_from(current, promised) == ["/changed/0/a", "/lost"]


def test_every_error_and_cause_id_is_still_there(release):
    def names(ids):
        return {f"{error}/{cause}" for error, causes in ids.items() for cause in causes}

    assert names(recorded(release, "ids")) - names(surface.ids()) == set()


def test_every_option_takes_what_it_took_and_has_its_default(release):
    assert missing_from(surface.options(), recorded(release, "options")) == []


def test_public_names_keep_their_fields_and_parameters_in_order(release):
    current = surface.python_names()
    for name, promised in recorded(release, "python_names").items():
        assert current[name][: len(promised)] == promised
        added = current[name][len(promised) :]
        defaults = getattr(getattr(package, name), "_field_defaults", {})
        assert [one for one in added if "=" not in one and one not in defaults] == []


@pytest.mark.slow
def test_exit_codes(release, small_kb, tmp_path):
    surface.write_inputs(tmp_path)
    promised = recorded(release, "exit_codes")
    assert {line: surface.exit_code(line, tmp_path) for line in promised} == promised


@pytest.mark.slow
def test_every_json_field_is_still_there_with_its_type(release, small_kb, team, tmp_path):
    current = surface.json_fields(team, tmp_path)
    for document, fields in recorded(release, "json_fields").items():
        assert {path: current[document].get(path) for path in fields} == fields


def test_a_teams_entry_repro_and_ledger_open_whole(release, small_kb, team):
    assert errfinder("check", team).returncode == 0
    assert missing_from(surface.team_answers(team), recorded(release, "team_answers")) == []


@pytest.mark.slow
def test_a_teams_repro_verifies_and_recording_keeps_its_ledger(small_kb, team):
    before = (team / "ledger.tsv").read_text().splitlines()
    assert errfinder("verify", surface.TEAM_ENTRY, "--kb", team, "--device=cpu", "--record").returncode == 0
    assert (team / "ledger.tsv").read_text().splitlines() == before


def test_watch_lets_the_exception_through_with_a_note_and_keeps_the_result():
    import torch

    with pytest.raises(RuntimeError) as raised, package.watch(after=1) as watch:
        out = torch.ones(2, requires_grad=True).exp()
        out += 1
        out.sum().backward()
    assert "inplace-modified" in raised.value.__notes__[0]
    assert isinstance(watch.result, package.SearchResult)
    assert isinstance(watch.result.matches[0].culprits[0], package.Culprit)
    assert watch.result.matches[0].culprits[0].code == "out += 1"
