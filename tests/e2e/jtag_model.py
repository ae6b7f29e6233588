"""An Arm debug port behind OpenOCD's remote_bitbang adapter, so that OpenOCD runs without a probe."""

import contextlib
import socket
import struct
import threading

from live import reserved_port

IDCODE = 0x4BA00477
DPACC, APACC, READ_ID = 0xA, 0xB, 0xE

# Where TMS 0 and 1 lead.
TAP = {"reset": ("idle", "reset"), "idle": ("idle", "select d")}
for path, onward in (("d", "select i"), ("i", "reset")):
    TAP[f"select {path}"] = (f"capture {path}", onward)
    TAP[f"capture {path}"] = TAP[f"shift {path}"] = (f"shift {path}", f"exit1 {path}")
    TAP[f"exit1 {path}"] = (f"pause {path}", f"update {path}")
    TAP[f"pause {path}"] = (f"pause {path}", f"exit2 {path}")
    TAP[f"exit2 {path}"] = (f"shift {path}", f"update {path}")
    TAP[f"update {path}"] = ("idle", "select d")


class DebugPort(threading.Thread):
    """A JTAG-DP with one MEM-AP, which has `memory` at `base` and zeros elsewhere."""

    def __init__(self, memory, base):
        super().__init__(daemon=True)
        self.memory, self.base = memory, base
        self.server = reserved_port()
        self.server.listen()
        self.port = self.server.getsockname()[1]
        self.state, self.instruction, self.shifted, self.length = "reset", READ_ID, 0, 1
        self.control = self.select = self.csw = self.address = self.result = 0
        self.start()

    def transfer(self, is_read, value):
        size, at = 1 << (self.csw & 7), self.address - self.base
        lane = 8 * (self.address % 4)
        self.address += size if self.csw & 0x30 else 0
        if not 0 <= at < len(self.memory):
            return 0
        with memoryview(self.memory)[at : at + size].cast({1: "B", 2: "H", 4: "I"}[size]) as cell:
            if not is_read:
                cell[0] = value >> lane & (1 << 8 * size) - 1
            return cell[0] << lane

    def access(self, is_read, register, value):
        if self.instruction == DPACC:
            if not is_read and register == 4:
                self.control = value & 0x50000000
            elif not is_read and register == 8:
                self.select = value
            return self.control | self.control << 1 if register == 4 else 0
        register |= self.select & 0xF0
        if register == 0xC:
            return self.transfer(is_read, value)
        if not is_read and register == 0:
            self.csw = value & ~0x20
        elif not is_read and register == 4:
            self.address = value
        return {0: self.csw, 4: self.address, 0xFC: 0x24770011}.get(register, 0)

    def clock(self, tms, tdi):
        if self.state.startswith("shift"):
            self.shifted = self.shifted >> 1 | tdi << self.length - 1
        self.state = TAP[self.state][tms]
        is_access = self.instruction in (DPACC, APACC)
        if self.state == "reset":
            self.instruction = READ_ID
        elif self.state == "capture i":
            self.shifted, self.length = 1, 4
        elif self.state == "update i":
            self.instruction = self.shifted
        elif self.state == "capture d":
            other = (IDCODE, 32) if self.instruction == READ_ID else (0, 1)
            self.shifted, self.length = (self.result << 3 | 2, 35) if is_access else other
        elif self.state == "update d" and is_access:
            self.result = self.access(self.shifted & 1, (self.shifted & 6) << 1, self.shifted >> 3)

    def run(self):
        with self.server, self.server.accept()[0] as connection, contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            was_high = False
            while requests := connection.recv(1 << 16):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, struct.pack("i", 1))
                answers = bytearray()
                for request in requests:
                    if request == 82:  # R
                        answers.append(48 + (self.shifted & 1))
                    elif 48 <= request < 56:  # the digit of TCK, TMS and TDI
                        if request & 4 and not was_high:
                            self.clock(request >> 1 & 1, request & 1)
                        was_high = request & 4
                connection.sendall(answers)

    def openocd_arguments(self, tcl_port, gdb_port):
        commands = [
            *("bindto 127.0.0.1", f"tcl_port {tcl_port}", "gdb_port disabled", "telnet_port disabled"),
            *(
                "adapter driver remote_bitbang",
                "remote_bitbang host 127.0.0.1",
                f"remote_bitbang port {self.port}",
            ),
            *("transport select jtag", f"jtag newtap chip cpu -irlen 4 -expected-id {IDCODE}"),
            "dap create chip.dap -chain-position chip.cpu",
            f"target create chip.memory mem_ap -dap chip.dap -ap-num 0 -gdb-port {gdb_port}",
            *("init", "chip.dap memaccess 0"),
        ]
        return [word for command in commands for word in ("-c", command)]
