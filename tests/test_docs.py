"""The manual's examples run, and its links lead somewhere.

A page's ```python and ```sh blocks run in order, in a scratch copy of the project.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

from berkson_cli.commands import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)

RUNNER = """
import json, subprocess, sys

page, blocks = json.loads(sys.argv.pop())
for language, line, code in blocks:
    if language == "python":
        exec(compile("\\n" * line + code, page, "exec"), vars(sys.modules["__main__"]))
    elif subprocess.run(["bash", "-ec", code]).returncode:
        sys.exit(f"the block at line {line} failed")
"""


def examples(page):
    text = page.read_text(encoding="utf-8")
    return [
        (block[2], text.count("\n", 0, block.start()) + 1, textwrap.dedent(block[3]))
        for block in BLOCK.finditer(text)
        if block[2] in ("python", "sh")
    ]


def run_examples(page, folder):
    blocks = examples(page)
    installs = [line for _, line, code in blocks if re.search(r"^(make|pip|uv|docker) ", code, re.MULTILINE)]
    assert not installs, f"the blocks at lines {installs} install or test the project: mark them ```console"
    return subprocess.run(
        [sys.executable, "-c", f"exec({RUNNER!r}, {{}})", json.dumps([str(page), blocks])],
        cwd=folder,
        env={**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(
        ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "__pycache__", "node_modules")
    )
    result = run_examples(page, tmp_path / "copy")
    assert result.returncode == 0, result.stdout[-1000:] + result.stderr[-3000:]


@pytest.mark.parametrize(
    ("ending", "succeeds"),
    [
        ("```python\nassert open(name).read() == 'made\\n'\n```", True),
        ("```console\nfalse\n```", True),
        ("```python\nassert not name\n```", False),
        ("```sh\nfalse\ntrue\n```", False),
    ],
)
def test_blocks_share_their_page_and_a_broken_one_fails(tmp_path, ending, succeeds):
    (page := tmp_path / "page.md").write_text(
        f"```python\nname = 'x'\n```\n```sh\necho made > x\n```\n{ending}\n"
    )
    assert (run_examples(page, tmp_path).returncode == 0) == succeeds


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_is_in_the_manual():
    text = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`berkson {name}" not in text] == []
