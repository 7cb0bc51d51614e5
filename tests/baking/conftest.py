from contextlib import chdir
from types import SimpleNamespace

import numpy as np
import pytest
from fairs import STILL, Fair, make_art, record_fair

import replaykit as rk
from replaykit.core.errors import ContractError
from replaykit.replay import rewrite
from replaykit.replay.reader import Replay


@pytest.fixture(scope="session")
def fair(tmp_path_factory):
    """Read-only recordings of one match, and a still that its game drew. Its art has since been deleted."""
    with chdir(folder := tmp_path_factory.mktemp("fair")):
        art = make_art()
        plain, recorded = record_fair("plain.rkr"), record_fair("recorded.rkr", bake=True)
        rewrite.bake(Replay(plain), folder / "baked.rkr", Fair)
        still = np.asarray(rk.image(plain, at=1.43, sim=Fair, **STILL), int)
        for file in art:
            file.unlink()
        with pytest.raises(ContractError, match="no such file"):
            rk.image(plain, at=0, sim=Fair, **STILL)
    return SimpleNamespace(plain=plain, recorded=recorded, baked=folder / "baked.rkr", still=still)
