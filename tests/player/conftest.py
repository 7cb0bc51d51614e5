from contextlib import ExitStack

import pytest

from hands import Hand


@pytest.fixture
def open_window():
    with ExitStack() as resources:
        yield lambda *arguments, **options: Hand(resources, *arguments, **options)
