"""The three linked folders must reach the wheel, under `gpm` and nowhere else."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHIPPED = (".py", ".pyi", ".yaml", ".typed")


def test_the_wheel_holds_the_whole_package(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "build", "results", "*.egg-info"))
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
    subprocess.run([*build, "--wheel-dir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("gpm-*.whl")
    expected = {
        str(prefix / path.relative_to(source))
        for folder, prefix in [("gpm", Path()), *((name, Path("gpm")) for name in ("kernels", "conf", "experiments"))]
        for path in (source / folder).rglob("*")
        if path.suffix in SHIPPED
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected
