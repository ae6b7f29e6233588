"""The public API is as listed, and the check of the layers finds what it should."""

import pytest

import layers
import public_api

pytestmark = pytest.mark.once


def test_the_public_api_is_as_listed(program):
    listed = set((public_api.ROOT / "tests" / "public-api.txt").read_text().splitlines())
    present = set(public_api.listing(program))
    assert sorted(listed - present) == [], "these are gone, which breaks what users have written"
    assert sorted(present - listed) == [], "these are new: `make public-api` lists them"


def test_an_include_against_the_layers_is_found(tmp_path):
    files = {
        "host/CMakeLists.txt": "tw_layer(base m)\ntw_layer(store tw_base)\ntw_layer(link tw_base)\n"
        "tw_layer(cli\n    tw_store)\n",
        "host/base/a.h": "#include <stdio.h>\n#include <store/b.h>\n",
        "host/store/b.h": '#include "base/a.h"\n#include "../link/c.h"\n',
        "host/link/c.h": '#include "c.h"\n',
        "host/cli/deep/d.c": '#include "base/a.h"\n#  include "link/c.h"\n',
        "recorder/src/e.c": '#include "../../host/base/a.h"\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(layers.violations(tmp_path)) == [
        "host/base/a.h:2: base must not include store: store/b.h",
        "host/cli/deep/d.c:2: cli must not include link: link/c.h",
        "host/store/b.h:2: store must not include link: ../link/c.h",
        "recorder/src/e.c:1: recorder must not include base: ../../host/base/a.h",
    ]
