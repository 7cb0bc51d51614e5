import inspect

import pytest


@pytest.fixture(scope="module")
def browser(request):
    """It closes with each module, since Playwright holds its thread's event loop, which other tests need."""
    from browsing import MESA, chromium  # here, since a conftest cannot be skipped where Playwright is absent

    with chromium(getattr(request.module, "DRIVER", MESA)) as browser:
        yield browser


@pytest.fixture
def new_tab(browser):
    """No tab may have logged an error, or asked for anything but files."""
    from browsing import Tab

    tabs = []

    def make(*arguments, **options):
        tabs.append(Tab(browser, *arguments, **options))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
    assert [url for tab in tabs for url in tab.requests if not url.startswith("file:")] == []


@pytest.fixture
def share(cli):
    """Run the command for a game's class, and return the page."""

    def run(replay, game, *flags, out="page.html"):
        sim = ["--sim", f"{inspect.getfile(game)}:{game.__name__}"] if game else []
        result = cli("share", replay, *flags, *sim, "-o", out)
        assert result.exit_code == 0 and "warning" not in result.stderr, result.stderr
        return out

    return run
