"""Jars from Maven Central, fetched on first use."""

import hashlib
import os
import subprocess
from pathlib import Path

from bench import ROOT

JARS = ROOT / "build" / "jars"


def jar(group: str, artifact: str, version: str, classifier: str | None = None) -> Path:
    """Returns the path of a jar, downloading it if need be."""
    suffix = [classifier] if classifier else []
    path = JARS / ("-".join([artifact, version, *suffix]) + ".jar")
    if not path.exists():
        coordinates = ":".join([group, artifact, version, "jar", *suffix])
        print(f"fetching {coordinates}", flush=True)
        options = [f"-Dartifact={coordinates}", f"-DoutputDirectory={JARS}"]
        subprocess.run(["mvn", "-B", "-q", "dependency:copy", *options], cwd=ROOT, check=True)
    return path


def dependencies(pom: Path, properties: dict[str, str] | None = None) -> list[Path]:
    """Returns the jars that a POM needs at run time, downloading them if need be."""
    defined = [f"-D{key}={value}" for key, value in (properties or {}).items()]
    digest = hashlib.sha256(pom.read_bytes() + " ".join(defined).encode()).hexdigest()
    listing = JARS / f"{pom.stem}-{digest[:16]}.classpath"
    if listing.exists():
        jars = [Path(path) for path in listing.read_text().split(os.pathsep)]
        if all(path.is_file() for path in jars):
            return jars
    print(f"fetching the dependencies of {pom.name}", flush=True)
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
    options = [f"-Dmdep.outputFile={listing}", "-DincludeScope=runtime", *defined]
    subprocess.run(["mvn", "-B", "-q", "-f", pom, goal, *options], check=True)
    return [Path(path) for path in listing.read_text().split(os.pathsep)]
