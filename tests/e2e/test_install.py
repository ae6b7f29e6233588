"""`cmake --install` and the .deb, from the build folder as it is, and each way to take in the recorder."""

import os
import re
import tarfile

import pytest

from firmware import ROOT, output_of
from installing import COMPILERS, SOURCES, assert_records, assert_views, build_with_cmake, documented

pytestmark = pytest.mark.once
both_targets = pytest.mark.parametrize("target", ["linux", "firmware"])


@pytest.fixture(scope="module")
def prefix(program, tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("installed")
    output_of("cmake", "--install", program.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_installed_program_needs_nothing_of_the_checkout(prefix, tmp_path):
    assert_views(prefix / "bin" / "tracewire", tmp_path)
    listed = re.findall(r"(?m)^\| `((?:bin|include|share)/.*?)`", (ROOT / "docs" / "install.md").read_text())
    assert len(listed) > 5 and [path for path in listed if not any(prefix.glob(path.rstrip("/")))] == []
    texts = [path for pattern in ("*.pc", "*.cmake") for path in prefix.rglob(pattern)]
    assert [path for path in texts if str(ROOT) in path.read_text()] == []


@both_targets
def test_find_package(tracewire, prefix, tmp_path, target):
    lines = documented("cmake", "find_package")
    app = build_with_cmake(tmp_path, target, lines, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_records(tracewire, target, app)
    assert (tmp_path / "build" / "tracewire-recorder").exists() == (target == "firmware")


@both_targets
def test_fetch_content_brings_the_recorder_alone(tracewire, tmp_path, target):
    lines = documented("cmake", "FetchContent")
    app = build_with_cmake(tmp_path, target, lines, f"-DFETCHCONTENT_SOURCE_DIR_TRACEWIRE={ROOT}")
    assert_records(tracewire, target, app)
    assert "glib" not in (tmp_path / "build" / "CMakeCache.txt").read_text()
    output_of("cmake", "--install", "build", "--prefix", "theirs", cwd=tmp_path)
    assert not (tmp_path / "theirs").exists()


@both_targets
def test_pkg_config(tracewire, prefix, tmp_path, target):
    service, board = documented("sh", "pkg-config").splitlines()
    sources = " ".join(map(str, SOURCES[target]))
    line = (service if target == "linux" else board).replace("app.c", sources)
    libraries = next(prefix.rglob("libtracewire.so")).parent
    search = os.pathsep.join([f"{libraries}/pkgconfig", f"{prefix}/share/pkgconfig"])
    output_of("sh", "-c", line, cwd=tmp_path, CC=" ".join(COMPILERS[target]), PKG_CONFIG_PATH=search)
    assert_records(tracewire, target, tmp_path / "app", LD_LIBRARY_PATH=str(libraries))


def test_the_deb_depends_on_each_library_that_it_loads(program, tmp_path):
    output_of("cpack", "-B", tmp_path, cwd=program.parent)
    (deb,) = tmp_path.glob("tracewire_*.deb")
    output_of("dpkg-deb", "--extract", deb, tmp_path / "root")
    usr = tmp_path / "root" / "usr"
    assert_views(usr / "bin" / "tracewire", tmp_path)
    assert (usr / "share/zsh/vendor-completions/_tracewire").exists()

    needed = re.findall(r"Shared library: \[(.+)]", output_of("readelf", "-d", usr / "bin" / "tracewire"))
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "--field", deb, "Depends"))
    theirs = {
        os.path.basename(path) for path in output_of("dpkg-query", "--listfiles", *native(depends)).split()
    }
    assert len(needed) > 10 and set(needed) - theirs == set()


def native(packages):
    architecture = output_of("dpkg", "--print-architecture").strip()
    return [f"{package}:{architecture}" for package in packages]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="an archive is made from a clone")
def test_the_source_archive_is_configured_without_npm_and_embeds_the_same_viewer(program, tmp_path):
    if output_of("git", "status", "--porcelain", "viewer", cwd=ROOT):
        pytest.skip("viewer/ has changes that are not committed")
    with tarfile.open(output_of(ROOT / "packaging/dist.sh", program.parent, tmp_path).strip()) as archive:
        archive.extractall(tmp_path)
        source = tmp_path / archive.getnames()[0]
    output_of("cmake", "-B", "build", "-G", "Ninja", cwd=source)
    assert "NPM" not in (source / "build" / "CMakeCache.txt").read_text()
    assets = "host/viewer_assets.c"
    its_step_alone = output_of("ninja", "-C", "build", "-t", "commands", "-s", assets, cwd=source)
    output_of("sh", "-c", its_step_alone)
    assert (source / "build" / assets).read_text() == (program.parent / assets).read_text()
