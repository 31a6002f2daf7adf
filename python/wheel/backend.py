"""scikit-build-core, with the compiler and the libraries from environment.yml, as `make` gets them.

The variable CINCH_TOOLS may name such an environment that exists already, such as build/env.
"""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, prepare_metadata_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]


def create_tools(folder: Path) -> Path:
    """The environment, without the packages that only tests and linters need."""
    listed = folder / "environment.yml"
    listed.write_text(Path("environment.yml").read_text().partition("  # Tests")[0])
    tools = folder / "env"
    # pip's PYTHONPATH would hide conda's own modules from it.
    outside = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = ["make", "tools", f"TOOLS={tools}", f"ENVIRONMENT={listed}"]
    subprocess.run(command, check=True, env=outside)
    return tools


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        tools = Path(os.environ.get("CINCH_TOOLS") or create_tools(Path(folder))).resolve()
        os.environ.update(
            PATH=f"{tools / 'bin'}{os.pathsep}{os.environ['PATH']}",
            CXX=str(tools / "bin/c++"),
            CMAKE_EXECUTABLE=str(tools / "bin/cmake"),
            CMAKE_GENERATOR="Ninja",
            CMAKE_PREFIX_PATH=str(tools),
        )
        return build.build_wheel(wheel_directory, config_settings, metadata_directory)
