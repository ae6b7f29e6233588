"""The DMA transport on Renode's STM32H743."""

import os
import re
import subprocess

import pytest

import firmware
from live import messages

pytestmark = [pytest.mark.once, pytest.mark.peer("renode")]

EXAMPLE = firmware.ROOT / "examples" / "stm32h743"
RENODE = firmware.ROOT / "build" / "peers" / "renode"

SCRIPT = """
mach create
machine LoadPlatformDescription @platforms/cpus/stm32h743.repl
timer2 Frequency 64000000
sysbus LoadELF @{elf}
cpu VectorTableOffset 0x08000000
usart3 CreateFileBackend @{stream} true
sysbus LogPeripheralAccess dma1
sysbus LogPeripheralAccess nvic
emulation RunFor "0.02"
quit
"""


def test_dma_carries_the_whole_stream_from_cleaned_halves(tracewire, tmp_path):
    flags = ["-O2", f"-I{EXAMPLE}"]
    objects = firmware.compile_objects(
        tmp_path, [EXAMPLE / "main.c", *firmware.recorder_sources()], flags, "m3"
    )
    elf, stream, script = tmp_path / "app.elf", tmp_path / "usart3.bin", tmp_path / "run.resc"
    layout = [
        f"-L{firmware.ROOT / 'examples' / 'mps2'}",
        f"-T{EXAMPLE / 'stm32h743.ld'}",
        "-nostartfiles",
        "-Wl,--gc-sections",
    ]
    firmware.output_of("arm-none-eabi-gcc", *firmware.CORES["m3"].flags, *layout, *objects, "-o", elf)
    script.write_text(SCRIPT.format(elf=elf, stream=stream))

    places = {
        "CONDA_PREFIX": RENODE,
        "DOTNET_ROOT": RENODE / "lib" / "dotnet",
        "HOME": tmp_path,
        "TMPDIR": tmp_path,
    }
    log = subprocess.run(
        ["unshare", "-rn", RENODE / "bin" / "renode", "--disable-gui", "--console", "--plain", script],
        cwd=RENODE / "share" / "renode-cli",
        env={**os.environ, **places},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    ).stdout
    (tmp_path / "renode.log").write_text(log)

    texts = [text for _, text in messages(tracewire("log", stream, "--elf", elf, "--json").stdout)]
    assert texts == [*(f"count {n}" for n in range(1, 201)), "done"]

    # Renode has no cache, so its log of the registers must show each line cleaned before it is sent.
    cleaned, starts, sent = set(), [], 0
    for device, offset, text in re.findall(r"(dma1|nvic): .*WriteUInt32 to 0x(\w+).*value 0x(\w+)", log):
        value = int(text, 16)
        if (device, offset) == ("nvic", "F68"):
            cleaned.add(value)
        elif (device, offset) == ("dma1", "1C"):
            starts.append(value)
        elif (device, offset) == ("dma1", "14"):
            assert value <= 216
            assert {address & ~31 for address in range(starts[-1], starts[-1] + value)} <= cleaned
            cleaned -= set(range(starts[-1], starts[-1] + value - 31))  # the lines that have gone whole
            sent += value
    assert sent == stream.stat().st_size
    assert min(starts) + 216 in starts
