"""Regenerate the committed stubs: `python proto/generate.py`. With `--check`, only say if they are stale."""

from __future__ import annotations

import argparse
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PACKAGE = Path("berkson_api/v1")
STUBS = "*_pb2*.py*"


def generate(into: Path) -> dict[str, bytes]:
    scripts = Path(sysconfig.get_path("scripts"))
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=."]
    schema = sorted(str(path.relative_to(ROOT)) for path in (ROOT / PACKAGE).glob("*.proto"))
    messages = [f"--python_out={into}", f"--mypy_out=quiet:{into}", *schema]
    service = [f"--grpc_python_out={into}", f"--mypy_grpc_out=quiet:{into}", str(PACKAGE / "reasoner.proto")]
    for plugin, arguments in (("protoc-gen-mypy", messages), ("protoc-gen-mypy_grpc", service)):
        if subprocess.run([*protoc, f"--plugin={scripts / plugin}", *arguments], cwd=ROOT).returncode:
            sys.exit("the schema does not compile")
    return stubs_in(into)


def stubs_in(root: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in (root / PACKAGE).glob(STUBS)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a stub is stale")
    check = parser.parse_args().check
    with tempfile.TemporaryDirectory() as scratch:
        fresh, present = generate(Path(scratch)), stubs_in(ROOT)
    stale = sorted(name for name in fresh | present if fresh.get(name) != present.get(name))
    if check and stale:
        sys.exit(f"stale stubs: {', '.join(stale)}; run `python proto/generate.py`")
    for name in stale:
        if name in fresh:
            (ROOT / PACKAGE / name).write_bytes(fresh[name])
        else:
            (ROOT / PACKAGE / name).unlink()


if __name__ == "__main__":
    main()
