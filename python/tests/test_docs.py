"""The manual's snippets, by the language of their fence.

python     A page's blocks run in order as one program, in an empty folder.
c, cmake   Each paragraph stands word for word, comments and spacing aside, in one file under
           examples/ or tests/, which the suites build and run. tests/docs/ is there for that.
sh         Every script and benchmark that it names exists.
text       Nothing is checked.

A block inside an HTML comment counts too, so a page can set the scene unseen.
"""

import re
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# The files that hold a language's snippets, and its comments.
COPIED = {"c": ("*.c", r"(?s:/\*.*?\*/)"), "cmake": ("CMakeLists.txt", r"#.*")}
ABSENT = re.compile(
    r"No module named '(torch|cupy|jax|mpi4py)'|no GPU.*|cannot load libmpsparse_mpi"
)


def blocks(page, language):
    """Each block's text, after the number of lines above it."""
    text = page.read_text()
    found = (match for match in FENCE.finditer(text) if match[2] == language)
    return [(text.count("\n", 0, match.start(3)), textwrap.dedent(match[3])) for match in found]


def each_block(*languages):
    return [
        pytest.param(language, code, id=f"{page.name}:{line}")
        for page in PAGES
        for language in languages
        for line, code in blocks(page, language)
    ]


def words(code, language):
    return "".join(re.sub(COPIED[language][1], "", code).split())


@cache
def sources(language):
    folders = ROOT / "examples", ROOT / "tests"
    files = (file for folder in folders for file in folder.rglob(COPIED[language][0]))
    return [words(file.read_text(), language) for file in files]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_fence_names_a_known_language(page):
    used = {match[2] for match in FENCE.finditer(page.read_text())}
    assert used <= {"python", "sh", "text", *COPIED}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_blocks_run(page, tmp_path):
    program = ""
    for line, code in blocks(page, "python"):  # a traceback then gives the page's line numbers
        program += "\n" * (line - program.count("\n")) + code
    script = tmp_path / f"{page.name}.py"
    script.write_text(program)
    run = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    if run.returncode and (absent := ABSENT.search(run.stderr.strip().rpartition("\n")[2])):
        pytest.skip(absent[0])
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize(("language", "code"), each_block(*COPIED))
def test_compiled_blocks_are_taken_from_a_program(language, code):
    parts = [words(part, language) for part in re.split(r"\n\n|\n(?=#include)", code)]
    missing = min(
        ([part for part in parts if part not in text] for text in sources(language)), key=len
    )
    assert not missing, "no one file under examples/ or tests/ holds every paragraph"


@pytest.mark.parametrize(("language", "code"), each_block("sh"))
def test_commands_name_what_exists(language, code):
    for path in re.findall(r"(?<![\w/-])(?:scripts/[\w-]+|(?:bench|examples)/[\w/]+\.\w+)", code):
        assert (ROOT / path).exists()
    for program in re.findall(r"scripts/bench +(\w+)", code):
        is_script = (ROOT / f"bench/{program}.py").exists()
        assert is_script or program in (ROOT / "bench/CMakeLists.txt").read_text()
