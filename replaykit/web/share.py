"""What `share` and `rk.show` do: write a page, a site of pages, or a page for a notebook."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path, PurePath
from typing import IO, Unpack

from replaykit.core.errors import UsageError, disk_errors, warn
from replaykit.core.output import atomic_write, check_output
from replaykit.core.paths import shortest
from replaykit.core.temporary import temporary_file_errors
from replaykit.core.times import TimeLike
from replaykit.film.inputs import FilmInputs, open_film
from replaykit.film.options import PageOptions, check_keywords
from replaykit.web import markup
from replaykit.web.contents import Contents, Excerpt, gather
from replaykit.web.parcels import Parcels, as_text

LARGE_PAGE_BYTES = 25_000_000
"""Mail and many chat services take no larger file."""
MAX_PAGE_BYTES = 500_000_000
"""A browser holds a whole page in memory."""

_DATA = "data"
_INDEX = "index.html"


def write_page(replay: Path, out: Path, excerpt: Excerpt, **options: Unpack[PageOptions]) -> Contents:
    out = out.absolute()
    check_output(out, [replay])
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{shortest(out)}: end a page's name with .html; for a site, give a folder of replays")
    with open_film(replay, **options) as inputs:
        check_output(out, inputs.files)
        with _writing(out) as file:
            return _write_whole(file, inputs, excerpt)


class NotebookPage:
    """A page that a notebook shows in a frame. All of it is in the cell's output, and so is saved with that."""

    def __init__(self, page: str, title: str, height: int) -> None:
        self._page, self._title, self._height = page, title, height

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="{escape(self._title)}" style="width: 100%; height: {self._height:g}px; border: 0" '
            'sandbox="allow-scripts allow-forms allow-downloads" allow="fullscreen; clipboard-write" '
            f'srcdoc="{escape(self._page)}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<{self._title}: a page of {len(self._page) / 1e6:.1f} MB, which shows in a notebook that is trusted>"


def show(
    replay: str | os.PathLike[str],
    *,
    at: TimeLike | None = None,
    start: TimeLike | None = None,
    end: TimeLike | None = None,
    tolerance: float | None = None,
    height: int = 540,
    **options: Unpack[PageOptions],
) -> NotebookPage:
    """Return the page of `replaykit share`, for a notebook to display.

    Args:
        at: the film time at which it opens, paused. By default it plays from its start.
        start, end: the film times of the part that it holds.
        tolerance: how far an actor may be from its true place, in metres.
        height: of its frame, in pixels.
        options: as for `render`, without `fps`, `quality` and `render_pass`.
    """
    check_keywords(options, PageOptions.__optional_keys__)
    with open_film(replay, **options) as inputs:
        origin = 0 if inputs.edit else inputs.match.info.start
        moment = "" if at is None else f"t={float(origin + inputs.time('at', at)):.4f}"
        contents = _write_whole(page := io.BytesIO(), inputs, Excerpt(start, end, tolerance), moment)
    return NotebookPage(page.getvalue().decode(), contents.title, height)


class Site:
    """A folder of pages that share one player, and whatever data they have in common."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        if folder.suffix.lower() in (".html", ".htm"):
            raise UsageError(f"{folder}: several replays make a site, so give a folder; or for one page, --ghost")
        self._parcels = Parcels(lambda name, text: self._write_data(f"{name}.js", markup.parcel_script(text)))
        self.pages: dict[PurePath, Contents] = {}

    def add(self, replay: Path, name: Path, excerpt: Excerpt, **options: Unpack[PageOptions]) -> Path:
        """Write a replay's page under a name within the folder, and return the page's file."""
        out = name.absolute().with_suffix(".html")
        page = out.relative_to(self._folder)
        if page.as_posix().lower() == _INDEX:
            raise UsageError("its page would replace the site's index; give it another name")
        with open_film(replay, **options) as inputs:
            contents = gather(inputs, excerpt, self._parcels)
        player = self._parcels.add(markup.script_of("main"))
        folder = "../" * (len(page.parts) - 1) + f"{_DATA}/"
        _write_text(out, markup.page_top(contents, player, folder=folder) + markup.PAGE_END)
        self.pages[page] = contents
        _write_text(self.index, markup.index_page(self._folder.resolve().name, self.pages))
        return out

    @property
    def index(self) -> Path:
        return self._folder / _INDEX

    @property
    def nbytes(self) -> int:
        files = [self.index, *(self._folder / page for page in self.pages), *(self._folder / _DATA).iterdir()]
        return sum(file.stat().st_size for file in files)

    def _write_data(self, name: str, text: str) -> None:
        with disk_errors(self._folder):
            (self._folder / _DATA).mkdir(exist_ok=True)
        _write_text(self._folder / _DATA / name, text)


def _write_whole(file: IO[bytes], inputs: FilmInputs, excerpt: Excerpt, moment: str = "") -> Contents:
    """Write a page with all its parcels in it. They wait in another file, since the top of the page names one."""

    def keep(name: str, text: str) -> None:
        with temporary_file_errors():
            spool.write(markup.parcel_element(name, text).encode())
        if spool.tell() > MAX_PAGE_BYTES:
            advice = _advice(None, is_video=inputs.match.info.draws_itself)
            raise UsageError(f"the page would pass the limit of {MAX_PAGE_BYTES / 1e6:g} MB; {advice}")

    with tempfile.TemporaryFile() as spool:
        contents = gather(inputs, excerpt, parcels := Parcels(keep))
        player = parcels.add(markup.script_of("main"))
        if spool.tell() > LARGE_PAGE_BYTES:
            advice = _advice(contents.tolerance, is_video=contents.is_video)
            warn(f"the page has over {LARGE_PAGE_BYTES / 1e6:g} MB, which is too large for most email; {advice}")
        spool.seek(0)
        file.write(markup.page_top(contents, player, moment=moment).encode())
        shutil.copyfileobj(spool, file)
        file.write(markup.PAGE_END.encode())
    return contents


def _advice(tolerance: float | None, *, is_video: bool) -> str:
    coarser = f"a --tolerance above {tolerance:g}" if tolerance else "a --tolerance, in metres"
    return f"share a part with --from and --to, or give {'a smaller --size' if is_video else coarser}"


def _write_text(out: Path, text: str) -> None:
    with _writing(out) as file:
        file.write(as_text(text).encode())


@contextmanager
def _writing(out: Path) -> Iterator[IO[bytes]]:
    with atomic_write(out) as draft, disk_errors(out), draft.open("wb") as file:
        yield file
