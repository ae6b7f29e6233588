"""The most that each figure may be, and the least."""

LIMITS: dict[str, float] = {
    "m3.zone_instr": 34,
    "m3.log2_instr": 25,
    "m3.masked_instr": 0,
    "m3.drain_instr": 45,
    "m3.wire_bytes": 3.2,
    "m3.flash_bytes": 2400,
    "m3.ram_bytes": 400,
    "m3.blackbox_zone_instr": 50,
    "m3.filtered_instr": 8,
    "freertos.switch_instr": 32,
    "freertos.queue_instr": 60,
}

# These are times, so no test checks them.
TIMED_LIMITS: dict[str, float] = {
    "zephelin.idle_cpu_percent": 0.5,
}
FLOORS: dict[str, float] = {
    "ctf.decode_vs_babeltrace": 10,
    "ctf.store_vs_babeltrace": 4,
    "zephelin.ingest_vs_babeltrace": 6,
}
