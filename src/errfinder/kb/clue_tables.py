"""Reading an entry's clues, and the devices and releases that a cause affects."""

from collections.abc import Iterable

from errfinder.clue_kinds import CLUE_KINDS
from errfinder.kb.front_matter import Table
from errfinder.kb.model import Clue, Scope


def read_clues(table: Table, key: str) -> tuple[Clue, ...]:
    return tuple(_read_clue(clue) for clue in table.tables(key))


def read_scopes(table: Table, key: str) -> tuple[Scope, ...]:
    scopes = []
    for scope in table.tables(key):
        scope.allow_only(("devices", "torch"))
        _validate(scope, "devices", "device", scope.texts("devices"))
        _validate(scope, "torch", "torch", [scope.text("torch", "")])
        scopes.append(Scope(scope.texts("devices"), scope.text("torch", "")))
    return tuple(scopes)


def _read_clue(table: Table) -> Clue:
    table.allow_only((*CLUE_KINDS, "weight", "says"))
    tests = {key: [str(item) for item in table.items(key)] for key in table.values if key in CLUE_KINDS}
    if not tests:
        table.refuse("clues", "holds a clue that tests nothing")
    for key, values in tests.items():
        _validate(table, key, key, values)
        if CLUE_KINDS[key].is_pattern and not table.text("says", ""):
            table.refuse(key, "is a pattern, so its clue needs `says`: what the reader is told was seen")
    weight = table.values.get("weight", 1)
    if not isinstance(weight, int | float) or not -5 <= weight <= 5:
        table.refuse("weight", "must be a number from -5 to 5")
    return Clue(tests, weight, table.text("says", ""))


def _validate(table: Table, key: str, kind: str, values: Iterable[str]) -> None:
    try:
        for value in values:
            CLUE_KINDS[kind].validate(value)
    except ValueError as error:
        table.refuse(key, str(error))
