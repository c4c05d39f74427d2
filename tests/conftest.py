import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "bindings-python/examples"))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def run():
    def run(*command, cwd=ROOT, **options):
        return subprocess.run(
            command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True, **options
        ).stdout

    return run
