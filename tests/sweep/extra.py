"""Checks against other people's documents and the wire cases, which are kept outside this repository."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import yaml
from product import ROOT, WORK, build, generator, output

OVERLAY_SETS = 8


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="it holds documents/, cases/wire.yaml and tools/wire.py")
    folder, portwright = parser.parse_args().folder.resolve(), generator()
    documents, outcomes = folder / "documents", list[bool]()

    def check(label: str, holds: bool) -> None:
        outcomes.append(holds)
        print("ok    " if holds else "FAILED", label, flush=True)

    stripe = documents / "stripe-2023-08-16.yaml"
    counts: list[tuple[str, list[str | Path], int]] = [
        ("Slack, in Swagger 2.0", [documents / "slack-swagger2.json"], 174),
        ("Stripe, in YAML", [stripe], 468),
        ("Stripe, under its overlay", [ROOT / "specs/stripe.yaml", "--document", stripe], 468),
    ]
    for label, words, wanted in counts:
        count = len(json.loads(output(portwright, "inspect", "--json", *words))["tools"])
        check(f"{label}: {count} tools of {wanted}", count == wanted)

    overlays = sorted(documents.glob("overlay-sets/*/overlay.yaml"))
    check(f"{len(overlays)} overlay sets of {OVERLAY_SETS}", len(overlays) >= OVERLAY_SETS)
    for overlay in overlays:
        applied = output(portwright, "inspect", "--applied", overlay, "--document", overlay.with_name("openapi.yaml"))
        # By way of JSON, so that a status is a string on both sides.
        expected = json.dumps(yaml.safe_load(overlay.with_name("output.yaml").read_bytes()), default=str)
        check(f"overlay set {overlay.parent.name}", json.loads(applied) == json.loads(expected))

    wire, cases, document = folder / "tools/wire.py", folder / "cases/wire.yaml", WORK / "wire.json"
    document.write_text(output(sys.executable, "-B", wire, "document", cases))
    server = [str(build(portwright, document, "wire")), "--tools", "all", "--allow-writes", "--base-url", "{url}"]
    ran = subprocess.run([sys.executable, "-B", wire, "run", cases, "--", *server], check=False)
    check("wire cases", ran.returncode == 0)
    return all(outcomes)


if __name__ == "__main__":
    sys.exit(not main())
