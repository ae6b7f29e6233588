"""Compiles a snippet of the manual, with what its page leaves to the reader's imagination."""

import re

import firmware

INCLUDE = firmware.RECORDER / "include"
USUAL_HEADERS = ["tracewire", "uart", "dma", "rtt", "file", "models", "black_box"]
LENIENT = ["-Wno-unused", "-Wno-unused-parameter", "-Wno-pedantic", "-Wno-shadow"]

UART = "extern struct tw_uart uart;"
GIVEN = {
    "README": f"{UART} extern float amps; extern char *phase;",
    "black-box": f"{UART} void NVIC_SystemReset(void); extern uint32_t pc, lr;",
    "control": UART,
    "cpus": "extern struct { uint32_t mepc; } *frame;",
    "freertos": UART,
    "functions": "extern struct { volatile uint32_t SR; } *TIM2; extern struct motor { int speed; } motor;",
    "linux": "struct picture { int width, id; };",
    "recorder": "bool usb_ready(void); size_t usb_copy_out(const uint8_t *, size_t);",
    "transports": """extern struct tw_rtt rtt; extern char _SEGGER_RTT[];
        void start_transfer(void *, const uint8_t *, size_t), clear_its_flag(void), my_close(void *);
        bool my_open(void *); int32_t my_write(void *, const uint8_t *, size_t);""",
    "zephyr-module": "enum { node };",
}
GIVEN_IN_CPP = """extern const void *model; extern int resolver; extern char arena[64];
    namespace tflite { struct MicroInterpreter {
        MicroInterpreter(const void *, int, char *, size_t, void *, MicroProfilerInterface *);
        int Invoke(); size_t arena_used_bytes();
    }; }"""
FLAGS = {
    "black-box": ["-DTW_MODE=TW_BLACK_BOX"],
    "control": ["-DTW_CONTROL=1", "-DTW_LANES=2"],
    "cpus": ["-DTW_RISCV_RESTARTS=1"],
    "functions": ["-DTW_WATCH_SLOTS=4"],
    "transports": ["-DTW_CONTROL=1"],
    "zephyr-module": [f"-I{firmware.ROOT / 'tests' / 'firmware' / 'models'}"],
}


def whole_source(block):
    """One that includes nothing gets the usual headers, and statements get a function around them."""
    directives = re.findall(r"(?m)^#.*\n", block.text)
    code = re.sub(r"(?m)^#.*\n", "", block.text)
    if "#include" not in block.text:
        directives += [f"#include <tracewire/{name}.h>\n" for name in USUAL_HEADERS]
    if not re.search(r"(?m)^\w.*\)( *\/\*.*\*\/)?\s+\{", code):
        code = f"void snippet(void) {{\n{code}}}\n"
    given = GIVEN_IN_CPP if block.language == "cpp" else GIVEN.get(block.page.stem, "")
    return f"{''.join(directives)}{given}\n{code}"


def compile_snippet(block, folder):
    source = folder / f"snippet.{block.language}"
    source.write_text(whole_source(block))
    (folder / "tracewire_config.h").touch()
    (folder / "my_port").symlink_to(firmware.RECORDER / "arch" / "template")
    flags = ["-O1", f"-I{folder}", *LENIENT, *FLAGS.get(block.page.stem, [])]
    if "<tracewire/linux.h>" in block.text:
        firmware.output_of("cc", "-Wall", "-Werror", *flags, f"-I{INCLUDE}", "-c", source, cwd=folder)
    else:
        firmware.compile_objects(folder, [source], flags, "rv32imc" if "riscv.h" in block.text else "m3")
