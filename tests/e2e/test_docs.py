"""The manual: its commands run, its code compiles, its links lead somewhere, and its names exist."""

import re
import shlex
import sys

import pytest
import yaml

from doc_commands import make_stand_ins, run_command
from doc_pages import PAGES, anchors_of, blocks_of, links_of, prose_of
from doc_snippets import compile_snippet
from firmware import ROOT, output_of

pytestmark = pytest.mark.once

BLOCKS = [block for page in PAGES for block in blocks_of(page)]

# What is not run here, by its page and first word, and the test that does the same. None: no test does.
NOT_RUN = {
    ("README", "sudo"): "test_install.py",
    ("commands", "renode"): None,
    ("defmt", "cd"): "test_defmt_firmware.py",
    ("defmt", "rustup"): None,
    ("http-api", "curl"): "test_server.py",
    ("install", "$CC"): "test_install.py",
    ("install", "cmake"): "test_install.py",
    ("linux", "TRACEWIRE=true"): "test_linux_live.py",
    ("zephelin", "exec"): None,
    ("zephelin", "shift"): None,
    ("zephelin", "west"): None,
    ("zephyr-module", "west"): "test_zephyr_module.py",
}


def written_in(*languages):
    chosen = [block for block in BLOCKS if block.language in languages]
    return [block for block in chosen if (block.page.stem, block.language) not in NOT_RUN]


def lines_of(block):
    prompt = r"\$ " if block.language == "console" else ""
    return re.findall(rf"(?m)^{prompt}([^#\s].*)", block.text)


def test_every_block_is_of_a_kind_that_is_checked():
    known = written_in("sh", "console", "c", "cpp", "cmake", "python", "yaml", "text")
    excused = [block for block in BLOCKS if (block.page.stem, block.language) in NOT_RUN]
    assert [str(block) for block in BLOCKS if block not in known + excused] == []
    assert [str(block) for block in written_in("text") if re.search(r"(?m)^\W*tracewire ", block.text)] == []
    assert [page.name for page in PAGES if re.search(r"\n\n(    |\t)|```|~~~", prose_of(page))] == []


def test_nothing_is_excused_in_vain():
    words = {(b.page.stem, line.split()[0]) for b in written_in("sh") for line in lines_of(b)}
    assert set(NOT_RUN) - words - {(block.page.stem, block.language) for block in BLOCKS} == set()
    assert [test for test in NOT_RUN.values() if test and not (ROOT / "tests" / "e2e" / test).exists()] == []


@pytest.fixture(scope="module")
def stand_ins(tracewire, corpus, tmp_path_factory):
    return make_stand_ins(tracewire, corpus, tmp_path_factory.mktemp("stand-ins"))


@pytest.mark.parametrize("block", written_in("sh", "console"), ids=str)
def test_commands_run(program, stand_ins, tmp_path, block):
    for budgets in [other for other in written_in("yaml") if other.page == block.page]:
        (tmp_path / "budgets.yaml").write_text(budgets.text)
        stand_ins = stand_ins | {"budgets.yaml": tmp_path / "budgets.yaml"}
    assert lines_of(block)
    for n, line in enumerate(lines_of(block)):
        first, *rest = shlex.split(line, comments=True)
        if first in ("tracewire", "build/tracewire"):
            run_command(program, line, stand_ins, tmp_path / str(n))
        elif first == "make":
            output_of("make", "--dry-run", *rest, cwd=ROOT)
        else:
            assert (block.page.stem, first) in NOT_RUN, f"{line}: there is no way to check it"


@pytest.mark.parametrize("block", written_in("c", "cpp"), ids=str)
def test_c_compiles(tmp_path, block):
    compile_snippet(block, tmp_path)


@pytest.mark.parametrize("block", written_in("cmake"), ids=str)
def test_cmake_finds_its_targets(tmp_path, block):
    (tmp_path / "tracewire").symlink_to(ROOT)
    (tmp_path / "main.c").touch()
    target = re.search(r"target_link_libraries\((\w+)", block.text)[1]
    project = f"cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable({target} main.c)\n"
    (tmp_path / "CMakeLists.txt").write_text(project + block.text)
    toolchain = ["--toolchain", ROOT / "examples/mps2/toolchain.cmake"] if target == "firmware" else []
    output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", *toolchain)


@pytest.mark.parametrize("block", written_in("python"), ids=str)
def test_python_records_its_zone(tracewire, tmp_path, block):
    script = f"import ctypes\ndef infer(): pass\n{block.text}"
    options = {"TRACEWIRE": "true", "TRACEWIRE_FILE": "run.twl", "LD_LIBRARY_PATH": str(ROOT / "build")}
    output_of(sys.executable, "-c", script, cwd=tmp_path, **options)
    assert "infer" in tracewire("stats", tmp_path / "run.twl").stdout


@pytest.mark.parametrize("block", written_in("yaml"), ids=str)
def test_yaml_is_a_mapping(block):
    assert isinstance(yaml.safe_load(block.text), dict)


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in [link for link in links_of(page) if not link.startswith("https://")]:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def test_the_names_and_paths_in_the_text_exist():
    sources = [path for folder in ("recorder", "host", "zephyr") for path in (ROOT / folder).rglob("*.[ch]")]
    sources += [ROOT / "tools" / "amalgamate.py", ROOT / "host" / "CMakeLists.txt"]
    names = set(re.findall(r"\b(?:tw|TW)_\w+", "".join(path.read_text() for path in sources)))
    missing = []
    for page in PAGES:
        for code in re.findall(r"`([^`]+)`", prose_of(page)):
            missing += [name for name in re.findall(r"\b(?:tw|TW)_\w*[^\W_]", code) if name not in names]
            is_path = re.fullmatch(r"(bench|examples|host|packaging|recorder|tests|tools)/[\w./-]+", code)
            missing += [code] if is_path and not (ROOT / code).exists() else []
    assert missing == []
