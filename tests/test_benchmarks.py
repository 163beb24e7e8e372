"""The benchmarks behind the docs' figures still run, at a small size."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("scale --db {folder}/a.db --cameras 6 --seconds 130", "can be handled"),
        ("queries --db {folder}/a.db --tracklets 2000", "recall@10"),
    ],
)
def test_a_benchmark_runs(tmp_path, command, expected):
    module, *options = (word.format(folder=tmp_path) for word in command.split())
    command = [sys.executable, "-m", f"benchmarks.{module}", *options]
    assert expected in subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
