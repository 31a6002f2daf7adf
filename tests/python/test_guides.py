"""The examples in the guides run as they are written."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from command import CINCH, ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


def run(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", ["python.md", "clusters.md"])
def test_python(page, tmp_path):
    script = tmp_path / "guide.py"
    script.write_text("\n".join(blocks(page, "python")))
    run(sys.executable, script, cwd=ROOT)


def test_a_project_builds_against_the_installed_library(tmp_path):
    project = ROOT / "examples/library"
    for language, name in (("cmake", "CMakeLists.txt"), ("cpp", "brakes.cpp")):
        source = (project / name).read_text()
        for block in blocks("library.md", language):
            assert any(textwrap.indent(block, " " * depth) in source for depth in (0, 2, 4))

    # The tools are those of the build, which are beside Python.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {
        "cwd": tmp_path,
        "env": {"PATH": path, "HOME": tmp_path, "CMAKE_GENERATOR": "Ninja"},
    }
    run(
        "cmake", "--install", Path(CINCH).parents[1], "--prefix", tmp_path / "elsewhere", **settings
    )
    prefix = (tmp_path / "elsewhere").rename(tmp_path / "cinch")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    output = run("sh", "-ec", *blocks("library.md", "sh"), **settings)
    assert "within 20 m it always brakes\nwithin 50 m it may not brake" in output

    assert run(prefix / "bin/cinch", "--version") == run(CINCH, "--version")
    for header in (prefix / "include/cinch").iterdir():
        for name in re.findall(r"#include (.*)", header.read_text()):
            assert re.fullmatch(r'"cinch/\w+\.hpp"|<\w+>', name), header
