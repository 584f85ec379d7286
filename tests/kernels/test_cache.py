import os
import subprocess
import sys
import time
from pathlib import Path

from gesr_lab.kernels import cache, jit, second_core
from gesr_lab.kernels.linear import total

SCRIPT = """
import numpy as np
from gesr_lab.kernels.jit import watch_compilation
from gesr_lab.kernels.linear import total
compiled = []
with watch_compilation(compiled.append):
    print(total(np.ones(3)), *compiled)
"""


def run_script(**environment):
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(
        command, cwd=root, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_an_edit_to_an_indirect_import_changes_the_key(tmp_path):
    package = tmp_path / "gesr_lab"
    package.mkdir()
    (package / "top.py").write_text("from gesr_lab.middle import helper\n")
    (package / "middle.py").write_text("from gesr_lab import bottom\n")
    keys = []
    for text in ("LIMIT = 1", "LIMIT = 2", "LIMIT = 1"):
        (package / "bottom.py").write_text(text)
        cache.source_hash.cache_clear()
        keys.append(cache.source_hash(package / "top.py", tmp_path))
    assert keys[0] == keys[2] != keys[1]


def test_the_second_process_compiles_nothing(tmp_path):
    assert run_script(NUMBA_CACHE_DIR=str(tmp_path)) == ["3.0", "total"]
    assert run_script(NUMBA_CACHE_DIR=str(tmp_path)) == ["3.0"]


def test_kernels_work_with_nowhere_to_cache(monkeypatch):
    import numpy as np
    from numba.core.caching import CacheImpl

    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    uncached = jit.Kernel(total.function, allocates=False, exact=False)
    assert uncached(np.ones(4)) == 4.0


def test_a_helper_process_fills_the_cache_from_the_end(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(second_core, "_has_a_core_to_spare", lambda: True)
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    with second_core.compiling_from_the_end(["never.reached"] * 5 + [total.symbol]):
        deadline = time.monotonic() + 120
        while not list(tmp_path.rglob("*total*.nbi")) and time.monotonic() < deadline:
            time.sleep(0.1)
    assert run_script() == ["3.0"]
