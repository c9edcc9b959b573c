"""The manual's commands run, and what it quotes or generates is current."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest
import typer
from conftest import HOMEWORK, ROOT, write

from nnctl.cli.app import COMMANDS, build_app

DOCS = ROOT / "docs"
PAGES = {
    path: path.read_text("utf-8") for path in (*ROOT.glob("README*.md"), *sorted(DOCS.glob("*.md")))
}
# A line that asks no more of the shell than quotes and `> file` is run in this process.
PLAIN_COMMAND = re.compile(
    r"""nnctl (?P<arguments>(?:[\w ./=+,:@-]|'[^']*'|"[^"$`\\]*")+)"""
    r"(?:> (?P<file>[\w.]+))?(?: # exits (?P<code>\d).*)?"
)
# On these pages, a `text` block straight after an `sh` block holds lines of that block's output.
QUOTING = {"README", "README.zh", "explaining", "convolution", "sequences", "graphs"}
QUOTING |= {"marking", "marking-a-class", "new"}
# test_examples draws the reports of XOR and the sine, and reports.md saves the circle's as PNG.
DRAWN_ELSEWHERE = {"ideas", "reports"}
SCRIPT_AND_QUOTE = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.S | re.M)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.S | re.M)


def run_in_bash(script):
    script = re.sub(
        r"(?m)^(.*) # exits (\d).*$", r"status=0; \1 || status=$?; test $status = \2", script
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-exc", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def run_here(nnctl, command):
    result = nnctl(*shlex.split(command["arguments"]))
    assert result.code == int(command["code"] or 0), f"{command[0]}\n{result.err}"
    if command["file"]:
        write(command["file"], result.out)
    return result.out


def assert_quoted(quote, output):
    """A line of … stands for lines that are left out."""
    for passage in re.split(r"(?m)^ *…\n", quote):
        assert passage in output


def run_script(nnctl, script):
    """Each command's output."""
    lines = script.replace("\\\n", "").splitlines()
    for is_plain, group in groupby(lines, lambda line: bool(PLAIN_COMMAND.fullmatch(line))):
        if is_plain:
            yield from (run_here(nnctl, PLAIN_COMMAND.fullmatch(line)) for line in group)
        else:
            yield run_in_bash("\n".join(group))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name
)
def test_the_documented_commands_run(nnctl, request, page):
    if page.stem in DRAWN_ELSEWHERE:
        request.getfixturevalue("blank_plots")
    for folder in ("configs", "datasets"):
        shutil.copytree(ROOT / folder, folder)
    for script, quote in SCRIPT_AND_QUOTE.findall(PAGES[page]):
        output = "".join(run_script(nnctl, script))
        if page.stem in QUOTING:
            assert_quoted(quote, output)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_documented_python_runs(page):
    for folder in ("configs", "datasets"):
        shutil.copytree(ROOT / folder, folder)
    for block in blocks(page, "python"):
        exec(block, {})


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readme_quotes_the_real_homework(nnctl, page):
    assert_quoted(blocks(ROOT / page, "text")[0], nnctl.ok("explain-step", HOMEWORK).out)


def test_the_config_reference_is_current():
    subprocess.run([sys.executable, DOCS / "generate.py", "."], check=True)
    assert Path("config.md").read_text("utf-8") == PAGES[DOCS / "config.md"]
    assert Path("config.schema.json").read_text() == (DOCS / "config.schema.json").read_text()


def test_every_command_and_option_is_in_the_reference():
    rows = PAGES[DOCS / "commands.md"].splitlines()
    for name, command in typer.main.get_command(build_app(COMMANDS)).commands.items():
        usage = next(row for row in rows if row.startswith(f"| `{name}")).split("`")[1]
        options = {
            option for each in command.params for option in each.opts if option.startswith("--")
        }
        assert set(re.findall(r"--[a-z][a-z-]*", usage)) == options - {"--lang"}


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", text):
            linked = (page.parent / target).resolve()
            assert linked.exists(), f"{page.name}: {target}"
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in PAGES[linked].lower()
