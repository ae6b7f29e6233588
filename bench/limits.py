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
    "linux.zone_instr": 32,
    "linux.off_instr": 6,
    "linux.stalled_growth_mb": 8,
}

# These are times, or move with the machine's pace, so no test checks them.
TIMED_LIMITS: dict[str, float] = {
    "linux.zone_vs_floor": 1.1,
    "linux.process_cpu_vs_tracy": 0.6,
    "linux.idle_wakeups": 2,
    "linux.wire_bytes": 3.5,
    "tracy.ingest_instr": 400,
    "zephelin.idle_cpu_percent": 0.5,
    "live.lost_events": 0,
    "live.ingest_watched_vs_alone": 1.2,
    "store.rss_mb": 256,
    "store.bytes_per_zone": 4,
    "store.open_100m_vs_1m": 3,
    "store.viewport_100m_vs_1m": 2,
    "viewer.frame_100m_vs_1m": 1.5,
    "viewer.live_latency_ms": 100,
}
FLOORS: dict[str, float] = {
    "defmt.text_vs_defmt_print": 5,
    "defmt.json_vs_defmt_print": 5,
    "ctf.decode_vs_babeltrace": 10,
    "ctf.store_vs_babeltrace": 4,
    "zephelin.ingest_vs_babeltrace": 6,
}
