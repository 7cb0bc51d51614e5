"""What `pip install` gets."""

import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from systems import linux_only

PACKAGES = {"replaykit": "replaykit", "sim": "replaykit_sim", "cameras": "replaykit_cameras"}


@linux_only("one wheel serves every system, and Wine cannot copy folders")
def test_the_wheel_is_typed_and_holds_every_file_of_the_packages(request):
    root = request.config.rootpath
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, name)
    for folder in PACKAGES:
        shutil.copytree(root / folder, folder, ignore=shutil.ignore_patterns("__pycache__", "*.d.ts"))
    expected = {
        f"{package}/{path.relative_to(folder).as_posix()}"
        for folder, package in PACKAGES.items()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], check=True, capture_output=True)
    (wheel,) = Path("dist").glob("*.whl")
    with ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert "replaykit/py.typed" in held
    assert held == expected
