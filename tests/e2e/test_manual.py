"""The man page in groff, and the completions in their own shells."""

import os
import re
import shlex
import subprocess

import pytest

from live import Collector

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def helps(tracewire):
    listed = tracewire("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return {name: tracewire(name, "--help").stdout for name in re.findall(r"(?m)^  (\S+)", listed)}


def options_of(text):
    return set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text.partition("Options:")[2]))


def test_the_man_page_has_every_option_and_example_as_typed(tracewire, helps):
    command = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=500n"]
    done = subprocess.run(command, input=tracewire("man").stdout, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    for name, text in helps.items():
        examples = [line.strip() for line in text.partition("Examples:\n")[2].splitlines()]
        assert examples[0].startswith(f"tracewire {name}")
        assert [part for part in [*examples, *options_of(text)] if part not in done.stdout] == []


def in_bash(folder, lines):
    script = "source ./script\n"
    for line in lines:
        words = [word for word in re.split(r" |([=:])", line) if word] + [""] * line.endswith(" ")
        script += f"COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}\n"
        script += "_tracewire; echo ${COMPREPLY[*]}\n"
    return subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True).stdout


def in_fish(folder, lines):
    script = "source ./script\n" + "".join(f"echo (complete -C '{line}' | cut -f1)\n" for line in lines)
    env = os.environ | {"HOME": str(folder / ".home")}
    done = subprocess.run(
        ["fish", "--no-config", "-c", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.stderr == ""
    return done.stdout


# Tab notes what is offered, and then clears the line.
ZSH_SETUP = r"""
fpath=($PWD/.functions $fpath); autoload -U compinit; compinit -uD; bindkey -e
compadd() {
    local -a found
    [[ $* == *-[ADO]\ * ]] || builtin compadd -O found "$@"
    offered+=($found)
    builtin compadd "$@"
}
note() { offered=(); zle complete-word; print -r -- $offered >>.offered; BUFFER= }
unsetopt auto_list auto_menu; zle -N note; bindkey '^I' note; print ready-$((1 + 1))
"""


def in_zsh(folder, lines):
    (folder / ".functions").mkdir()
    (folder / "script").rename(folder / ".functions" / "_tracewire")
    (folder / ".zshrc").write_text(ZSH_SETUP)
    ours, theirs = os.openpty()
    env = os.environ | {"ZDOTDIR": str(folder), "TERM": "xterm"}
    ends = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(["zsh", "-di"], cwd=folder, env=env, start_new_session=True, **ends) as zsh:
        os.close(theirs)
        try:
            screen = Collector(ours)
            screen.wait_for(r"(?s)ready-2.*\x1b\[\?2004h")  # the line editor has the terminal
            os.write(ours, "".join(f"{line}\t" for line in lines).encode() + b"print done-$((1 + 1))\n")
            screen.wait_for("done-2")
        finally:
            zsh.kill()
    return (folder / ".offered").read_text()


@pytest.mark.parametrize("shell", ["bash", "fish", "zsh"])
def test_completion(tracewire, helps, tmp_path, shell):
    (tmp_path / "script").write_text(tracewire("completion", shell).stdout)
    (tmp_path / "my.elf").touch()
    (tmp_path / "mybuild").mkdir()
    expected = {
        "tracewire de": {"demo"},
        "tracewire help sta": {"stats"},
        "tracewire completion ": {"bash", "fish", "zsh"},
        "tracewire log x --level ": {"trace", "debug", "info", "warn", "error"},
        "tracewire view --format tracew": {"tracewire", "tracewire-linux"},
        "tracewire view --format=defm": {"defmt"},
        "tracewire convert x --to t": {"twt", "tef"},
        "tracewire stats x --table st": {"stacks", "states"},
        "tracewire view --elf my.": {"my.elf"},
        "tracewire view --build-dir my": {"mybuild"},
        "tracewire view --port my": set(),
        "tracewire view ser": {"serial:"},
        "tracewire stats my.": {"my.elf"},
        **{f"tracewire {name} --": options_of(text) for name, text in helps.items()},
    }
    printed = {"bash": in_bash, "fish": in_fish, "zsh": in_zsh}[shell](tmp_path, list(expected))
    offered = [
        {re.sub(r"^--\w+=(?=.)|/$", "", word) for word in line.split()} for line in printed.splitlines()
    ]
    assert dict(zip(expected, offered, strict=True)) == expected
