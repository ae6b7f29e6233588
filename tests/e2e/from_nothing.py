"""`make install-test`: the last commit, built elsewhere from a git URL and from the source archive."""

import os
import shutil
import tarfile
from pathlib import Path

import pytest

from firmware import ROOT, output_of
from installing import assert_records, assert_views, build_with_cmake, documented
from linux_recorder import AARCH64


def build_and_install(source, folder, **variables):
    output_of("make", cwd=source, **variables)
    output_of("cmake", "--install", "build", "--prefix", folder / "prefix", cwd=source, **variables)
    shutil.rmtree(source)
    assert_views(folder / "prefix" / "bin" / "tracewire", folder)


def test_a_clone(tmp_path):
    output_of("git", "clone", ROOT.as_uri(), tmp_path / "clone")
    build_and_install(tmp_path / "clone", tmp_path)


def test_the_source_archive_without_node(program, tmp_path):
    with tarfile.open(output_of(ROOT / "packaging/dist.sh", program.parent, tmp_path).strip()) as archive:
        archive.extractall(tmp_path)
        source = tmp_path / archive.getnames()[0]

    # Nothing may call these, and setup.sh would not install them as they are.
    broken = tmp_path / "broken"
    broken.mkdir()
    for name in ("node", "npm", "npx"):
        (broken / name).symlink_to(Path(shutil.which("false")))
    build_and_install(source, tmp_path, PATH=f"{broken}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("target", ["linux", "firmware"])
def test_fetch_content_from_a_git_url(tracewire, tmp_path, target):
    commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    lines = (
        documented("cmake", "FetchContent").replace("URL_OF_A_CLONE", ROOT.as_uri()).replace("COMMIT", commit)
    )
    assert_records(tracewire, target, build_with_cmake(tmp_path, target, lines))


def test_find_package_builds_the_sources_for_another_cpu(tracewire, program, tmp_path):
    prefix = tmp_path / "prefix"
    output_of("cmake", "--install", program.parent, "--prefix", prefix)
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_COMPILER={AARCH64.compiler}"]
    app = build_with_cmake(tmp_path, "linux", documented("cmake", "find_package"), *options)
    assert_records(tracewire, "linux", app, AARCH64.runner)


def test_the_recorder_alone_is_installed_for_another_cpu(tracewire, tmp_path):
    compiler = f"-DCMAKE_C_COMPILER={AARCH64.compiler}"
    output_of("cmake", "-S", ROOT / "recorder", "-B", tmp_path / "recorder", "-G", "Ninja", compiler)
    output_of("cmake", "--build", tmp_path / "recorder")
    output_of("cmake", "--install", tmp_path / "recorder", "--prefix", tmp_path / "sysroot")
    lines = documented("cmake", "find_package")
    app = build_with_cmake(tmp_path, "linux", lines, f"-DCMAKE_PREFIX_PATH={tmp_path}/sysroot", compiler)
    assert_records(tracewire, "linux", app, AARCH64.runner)
    assert not (tmp_path / "build" / "tracewire-recorder").exists()
