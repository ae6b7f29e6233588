"""Runs a command line of the manual: on stand-in files, in a network of its own that has only loopback."""

import os
import re
import shlex
import signal
from itertools import pairwise

from control_loop import save
from defmt_wire import Firmware
from firmware import ROOT
from live import Running, until
from wire import I32, U64, Target

ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
GOLDEN = ROOT / "tests" / "golden"
CATEGORY_NAME = 65
OUTPUTS = {"-o", "--raw", "--junit"}

LINK = re.compile(r"(?:itm:)?(?:serial|tcp|gdb|openocd|tracy):")
HOSTS = {"device.local": 1, "board": 1, "10.0.0.2": 1, "left": 2, "right": 3}  # each is 127.0.0.N
HOST = re.compile(rf"\b({'|'.join(map(re.escape, HOSTS))})(?=:|$)")
ELSEWHERE = re.compile(r"/dev/|\b(tcp|gdb|openocd|tracy):(?!localhost\b|127\.0\.0\.)")
WAITS = r"waiting for|listening on"


def product():
    """Two seconds of a firmware that has the zones, threads, messages and category of the examples."""
    target = Target()
    control, step = target.zone("control", {"size": U64}), target.zone("step", line=2)
    level, frame = target.counter("level"), target.log("frame=%d", I32, level="warn")
    target.site(CATEGORY_NAME, "radio", detail=3)
    target.thread_name(0, 0, "worker")
    target.switch(0, 0)
    for n in range(2000):
        start = 1000 * n
        target.begin(start, control, n)
        target.begin(start + 5, step)
        target.end(start + 15)
        target.end(start + 100)
        target.event(start + 200, level, n % 50)
        target.event(start + 300, frame, n // 2)
    return target


def make_stand_ins(tracewire, corpus, folder):
    """Each file that the manual names, and what stands in for it."""
    zephelin, zephyr = corpus / "zephelin", corpus / "zephyr" / "philosophers-4.3" / "trace"
    run = save(tracewire, product(), folder / "run.twt")
    tracewire("convert", "simulated:2", "-o", folder / "demo.twt")
    rust = Firmware(folder)
    stream, _, elf = rust.save([rust.log(1, "speed=7")])
    return {
        **dict.fromkeys(["run.twt", "before.twt", "faults.twt"], run),
        **dict.fromkeys(["firmware.elf", "app.elf", "left.elf", "right.elf"], run.with_suffix(".elf")),
        "build/demo.twt": folder / "demo.twt",
        "capture.bin": run.with_suffix(".bin"),
        "ram.bin": GOLDEN / "black-box-v1.bin",
        "box.elf": GOLDEN / "black-box-v1.elf",
        "defmt.bin": stream,
        "app": elf,
        "target/thumbv7m-none-eabi/release/app": elf,
        "trace.psf": corpus / "percepio" / "freertos_stream.psf",
        "ring.bin": corpus / "percepio" / "freertos_ring.bin",
        "trace.json": zephelin / "tef" / "advanced.json",
        "trace.json.gz": GOLDEN / "export-v1.json.gz",
        "trace": zephyr,
        "channel0_0": zephyr / "channel0_0",
        "run.ctf": zephelin / "live" / "tflm.ctf",
        "zephyr.tsdl": zephyr / "metadata",
        "zpl/metadata": zephelin / "live" / "metadata",
        "trace.ctf": zephelin / "live" / "tflm.ctf",
        "model.tflite": zephelin / "models" / "sine.tflite",
        "sine.tflite": zephelin / "models" / "sine.tflite",
        "wand.tflite": zephelin / "models" / "magic-wand.tflite",
        "graph.json": zephelin / "models" / "magic-wand-graph.json",
    }


def lay_out(words, stand_ins, folder):
    """Link the files that the command reads. A stream's metadata is the build folder's."""
    inputs = [word for before, word in pairwise(words) if before not in OUTPUTS]
    names = [re.sub(r"^\d=|/$", "", word) for word in inputs]
    links = {name: stand_ins[name] for name in names if name in stand_ins}
    links["build/metadata"] = stand_ins["zephyr.tsdl" if "channel0_0" in names else "zpl/metadata"]
    for name, target in links.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(target)


def run_command(program, line, stand_ins, folder):
    """One on files must succeed, unless its comment says not. A live one must get to wait for its target."""
    words = [
        HOST.sub(lambda name: f"127.0.0.{HOSTS[name[0]]}", word) for word in shlex.split(line, comments=True)
    ]
    words = [word.replace("serial:/dev/", "serial:./") for word in words]
    assert not any(map(ELSEWHERE.search, words)), f"{line}: has no stand-in for its host or device"
    lay_out(words, stand_ins, folder)

    command = words[1]
    searches = command == "discover" or (command == "record" and "--all" in words)
    waits = not searches and (any(map(LINK.match, words)) or "-a" in words or command == "zephelin")
    serves = command in ("view", "demo")
    words += ["-s", "0.1"] * searches

    unwanted = ("DISPLAY", "WAYLAND_DISPLAY", "ZEPHYR_BASE")
    env = {name: value for name, value in os.environ.items() if name not in unwanted}
    with Running(*ISOLATED, program, *words[1:], cwd=folder, env=env) as run:

        def is_ready():
            is_decoded = (
                command == "view" and words[2:] and not words[2].endswith(".twt") and "--all" not in words
            )
            pattern = WAITS if waits else "all is read" if is_decoded else "http://"
            return re.search(pattern, run.out.text + run.err.text)

        if waits or serves:
            until(lambda: is_ready() or run.process.poll() is not None, lambda: run.err.text)
            run.process.send_signal(signal.SIGINT)
        status = until(lambda: run.process.poll() is not None and [run.process.returncode])[0]
        run.wait(status)

    told = f"{line}\n{run.out.text}{run.err.text}"
    if waits or serves:
        assert is_ready() and status in ((0,) if serves else (0, 1)), told
    elif searches:
        assert status == 0 or "found no service" in run.err.text, told
    else:
        assert status == ("exits 1" in line), told
        assert run.out.text or not OUTPUTS.isdisjoint(words), told
