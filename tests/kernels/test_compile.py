import os
import subprocess
import sys
from pathlib import Path


def test_every_kernel_compiles_for_sm_90():
    script = Path(__file__).with_name("compile_sm90.py")
    environment = os.environ | {"PYTHONPATH": str(script.parents[2])}
    result = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-4000:]
