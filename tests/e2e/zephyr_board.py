"""Writes CTF as Zephyr and Zephelin do."""

import struct

THREAD = "thread_id:I name:20s"
TFLM = "thread_id:I subgraph_idx:H op_idx:H tag:20s arena_used_bytes:I arena_tail_usage:I"
PAIRS = {
    "isr": "",
    "k_sleep": "timeout:I",
    "mutex_lock": "id:I",
    "zpl_scope": "thread_id:I scope_name:31s",
    "zpl_inference": "thread_id:I model_id:I",
    "zpl_tflm": TFLM,
    "zpl_tvm": "thread_id:I op_idx:B tag:60s",
    "func_with_context": "callee:I thread_id:I thread_name:20s",
}
EVENTS = {
    **{f"thread_{what}": THREAD for what in ("switched_in", "switched_out", "create", "abort", "name_set")},
    **{f"{name}_{end}": fields for name, fields in PAIRS.items() for end in ("enter", "exit")},
    "isr_exit_to_scheduler": "",
    "mutex_lock_blocking": "id:I",
    "gpio_fire_callbacks_enter": "pins:I",
    "named_event": "name:20s arg0:I",
    "own_event": "level:i text:20s",
    "zpl_memory": "memory_region:E memory_addr:I used:I unused:I for_thread_id:I",
    "zpl_cpu_load_event": "cpu_load:H",
    "zpl_die_temp_event": "die_temp:f",
}
TYPES = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; signed = false; } := B;
typealias integer { size = 16; align = 8; signed = false; } := H;
typealias integer { size = 32; align = 8; signed = false; } := I;
typealias integer { size = 32; align = 8; signed = true; } := i;
typealias integer { size = 64; align = 8; signed = false; } := Q;
typealias integer { size = 8; align = 8; signed = false; encoding = ASCII; } := s;
typealias floating_point { exp_dig = 8; mant_dig = 24; align = 8; } := f;
typealias enum : B { ZPL_STACK, ZPL_HEAP, ZPL_K_HEAP, ZPL_MEM_SLAB } := E;
trace { major = 1; minor = 8; byte_order = le; };
stream { event.header := struct { Q timestamp; H id; }; };
"""
US = 1000


class Board:
    """Times are microseconds. With `numbered`, every event begins with `cpu_id`."""

    def __init__(self, numbered=False, events=EVENTS):
        prefix = "cpu_id:B " if numbered else ""
        self.layouts = {
            name: [f.split(":") for f in (prefix + text).split()] for name, text in events.items()
        }
        self.numbered, self.data, self.events = numbered, bytearray(), 0

    def metadata(self):
        text = TYPES
        for number, (name, layout) in enumerate(self.layouts.items(), 1):
            fields = "".join(f"s {n}[{t[:-1]}]; " if t[-1] == "s" else f"{t} {n}; " for n, t in layout)
            text += f"event {{ name = {name}; id = {number}; fields := struct {{ {fields}}}; }};\n"
        return text

    def add(self, time, name, *values, cpu=0):
        layout = "".join(kind for _, kind in self.layouts[name]).replace("E", "B")
        values = [v.encode() if isinstance(v, str) else v for v in [cpu] * self.numbered + [*values]]
        self.data += struct.pack(f"<QH{layout}", time * US, list(self.layouts).index(name) + 1, *values)
        self.events += 1

    def pair(self, start, end, name, *values, cpu=0):
        self.add(start, f"{name}_enter", *values, cpu=cpu)
        self.add(end, f"{name}_exit", *values, cpu=cpu)

    def switch(self, time, old, new, cpu=0):
        self.add(time, "thread_switched_out", *old, cpu=cpu)
        self.add(time, "thread_switched_in", *new, cpu=cpu)

    def take(self):
        data, self.data = bytes(self.data), bytearray()
        return data

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        (folder / "metadata").write_text(self.metadata())
        (folder / "channel0_0").write_bytes(self.data)
        return folder
