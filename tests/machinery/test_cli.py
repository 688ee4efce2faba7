import subprocess
import sys

import pytest

from surrolab.book.sources import chapter_names, shipped_source
from surrolab.cli import main


def test_help_imports_no_library_but_click():
    command = [sys.executable, "-X", "importtime", "-m", "surrolab", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in result.stdout for name in main.commands)
    assert [
        name for name in ("numpy", "yaml", "jupytext", "IPython") if name in result.stderr
    ] == []


@pytest.mark.parametrize(
    "command", ["validate --target", "suggest --maximize", "conclude --maximize"]
)
def test_a_tables_commands_load_no_slow_library(command):
    table = shipped_source() / "data" / "simulated_bread.csv"
    arguments = [*command.split(), "volume (mL)", table, "-xflour", "-xwater (%)"]
    program = [sys.executable, "-X", "importtime", "-m", "surrolab", *arguments]
    imported = subprocess.run(program, capture_output=True, text=True, check=True).stderr
    assert "pandas" in imported
    assert [name for name in ("sklearn", "scipy.stats", "matplotlib") if name in imported] == []


def test_every_command_loads(tiny):
    for name in main.commands:
        assert f" {name} [OPTIONS]" in tiny.run(name, "--help").output


def test_copy_gives_every_chapter_and_overwrites_nothing(tiny):
    assert tiny.run("copy", "mine").exit_code == 0
    chapters = sorted((tiny.folder / "mine" / "notebooks").glob("*.py"))
    assert [path.stem for path in chapters] == sorted(chapter_names(shipped_source()))
    chapters[0].write_text("my work")
    assert "nothing was copied" in tiny.run("copy", "mine").output
    assert chapters[0].read_text() == "my work"
