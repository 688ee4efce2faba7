import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata

import pytest

from surrolab.book.cache import checksums


@pytest.mark.slow
def test_a_wheel_carries_the_book_and_is_never_written_to(request, tmp_path):
    site, work = tmp_path / "instalación de prueba", tmp_path / "mi carpeta ñ"
    work.mkdir()
    hatch = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(hatch, cwd=request.config.rootpath, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    page = site / "surrolab" / "book" / "source" / "book" / "bibliography.md"
    page.write_text(page.read_text() + "\nFrom the wheel.\n")
    before = checksums(site)

    def surrolab(*arguments):
        command, env = [sys.executable, "-m", "surrolab", *arguments], {"PYTHONPATH": str(site)}
        subprocess.run(command, cwd=work, env=os.environ | env, check=True)

    surrolab("build", "surrogates", "--alone", "--quick")
    surrolab("copy", "mine")
    assert (work / "_build" / "preview" / "html" / "surrogates.html").is_file()
    assert "From the wheel." in (work / "mine" / "book" / "bibliography.md").read_text()
    assert (work / "mine" / "notebooks" / "support" / "README.md").is_file()
    assert checksums(site) == before


def test_the_chapters_import_only_what_a_plain_install_brings(request):
    """The tests' environment has the extras too, so no build there would notice."""
    root = request.config.rootpath
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    code = "\n".join(path.read_text("utf-8") for path in (root / "notebooks").rglob("*.py"))
    imported = set(re.findall(r"(?m)^ *(?:from|import) (\w+)(?=[\w.]*(?: import | as |$))", code))
    owners = metadata.packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"surrolab"}
    assert {"numpy", "sklearn"} <= libraries
    assert [name for name in libraries if declared.isdisjoint(map(str.lower, owners[name]))] == []
