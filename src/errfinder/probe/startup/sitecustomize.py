"""Python imports this at start-up, because `errfinder run` puts its folder on PYTHONPATH.

It loads the probe under a name of its own, so that it cannot clash with an installed errfinder, and then
makes way for the sitecustomize that it hides. Every Python 3 must be able to read it.
"""

import importlib.util
import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))
PACKAGE = "_errfinder_probe"


def load_probe() -> None:
    if sys.version_info < (3, 9) or "ERRFINDER_RUN" not in os.environ:
        return
    spec = importlib.util.spec_from_file_location(
        PACKAGE, os.path.join(os.path.dirname(FOLDER), "__init__.py")
    )
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(PACKAGE + ".process").prepare()


sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
try:
    load_probe()
finally:
    del sys.modules["sitecustomize"]
    # If there is no other, `site` passes over this ImportError, as it does in a plain run.
    importlib.import_module("sitecustomize")
