"""Generates from GitHub's document and from ten renamed copies of it in one, and compares the CPU time."""

import json
import resource
import statistics
import tempfile
from pathlib import Path

from product import ROOT, WORK, Json, generator, operations, output

RUNS = 5


def multiplied(document: Json, copies: int) -> Json:
    """Each copy has paths, operation ids and components of its own."""
    text = json.dumps({"paths": document["paths"], "components": document["components"]})
    whole: Json = {"openapi": document["openapi"], "info": document["info"], "paths": {}, "components": {}}
    for number in range(copies):
        renamed = text.replace('"operationId": "', f'"operationId": "c{number}-')
        for kind in document["components"]:
            renamed = renamed.replace(f"#/components/{kind}/", f"#/components/{kind}/c{number}-")
        part = json.loads(renamed)
        whole["paths"].update({f"/c{number}{path}": item for path, item in part["paths"].items()})
        for kind, members in part["components"].items():
            whole["components"].setdefault(kind, {}).update({f"c{number}-{key}": members[key] for key in members})
    return whole


def user_seconds(portwright: Path, spec: Path) -> float:
    with tempfile.TemporaryDirectory(dir=WORK) as out:
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        output(portwright, spec, "--out", out)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def main() -> None:
    portwright, times = generator("release"), []
    github = json.loads(output(portwright, "inspect", "--applied", ROOT / "specs/github.yaml"))
    for copies in (1, 10):
        document, spec = multiplied(github, copies), WORK / "scale.json"
        spec.write_text(json.dumps(document))
        times.append(statistics.median(user_seconds(portwright, spec) for _ in range(RUNS)))
        print(f"{len(operations(document))} operations, {spec.stat().st_size / 1e6:.0f} MB: {times[-1]:.2f} s")
    print(f"ten times the document takes {times[1] / times[0]:.1f} times as long")


if __name__ == "__main__":
    main()
