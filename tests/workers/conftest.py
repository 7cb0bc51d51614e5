import pytest

import media
import replaykit as rk
from chunking import SCRIPT


@pytest.fixture(scope="module")
def whole(replay_of, tmp_path_factory):
    """Return the frames and the sound of a game's film, made in one piece."""
    folder, made = tmp_path_factory.mktemp("whole"), {}
    (folder / "script.yaml").write_text(SCRIPT)

    def film(game):
        if game not in made:
            rk.render(replay_of(game), folder / "a.mkv", sim=game, camera=folder / "script.yaml", chunk=0)
            made[game] = media.frames(folder / "a.mkv"), media.samples(folder / "a.mkv")
        return made[game]

    return film
