import shutil
import subprocess
import sys

from systems import linux_only


@linux_only("the script installs Linux packages")
def test_make_installs_nothing_on_a_machine_that_has_opengl(request):
    script = request.config.rootpath / "scripts/install-gl.sh"
    # With no PATH it finds no apt-get, so a probe that failed would print the doctor's report.
    result = subprocess.run([shutil.which("sh"), script, sys.executable], env={"PATH": ""}, capture_output=True)
    assert (result.returncode, result.stdout) == (0, b"")
