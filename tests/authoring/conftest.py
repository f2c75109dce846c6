import shutil
from pathlib import Path

import pytest


@pytest.fixture
def samples(bench):
    """Copies other tools' files into the project, as from/."""
    return Path(shutil.copytree(Path(__file__).with_name("fixtures"), bench.dir / "from"))
