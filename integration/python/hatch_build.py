"""A build hook that runs `make wheel-files`, and adds the jars and the binaries to the wheel."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeFiles(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        missing = [tool for tool in ("make", "go", "javac", "mvn") if shutil.which(tool) is None]
        if missing:
            raise SystemExit(f"Building Accel needs {', '.join(missing)} on the PATH.")
        root = Path(self.root)
        subprocess.run(["make", "wheel-files"], cwd=root, check=True)
        files = build_data["force_include"]
        for jar in root.glob("build/thin/*.jar"):
            files[str(jar)] = f"accel_spark/jars/{jar.name}"
        for binary in root.glob("build/sidecar/*/accel"):
            files[str(binary)] = f"accel_spark/bin/{binary.parent.name}/accel"
