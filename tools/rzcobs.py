"""defmt's framing, for the tests and the benchmark."""


def encode(frame: bytes) -> bytes:
    """With the delimiter."""
    out, run, zeros = bytearray(), 0, 0
    for byte in frame:
        if byte:
            out.append(byte)
        if run < 7:
            zeros |= (byte == 0) << run
            code = zeros if run == 6 else 0
        else:
            code = 0x80 | (run - 7) if byte == 0 else 0xFF if run == 133 else 0
        run += 1
        if code:
            out.append(code)
            run = zeros = 0
    if run:
        out.append((zeros | 0xFF << run) & 0x7F if run < 7 else 0x80 | (run - 7))
    return bytes(out) + b"\0"


def decode(encoded: bytes) -> bytes:
    """Of what stands between two delimiters. The result keeps its padding."""
    rest, backwards = bytearray(encoded), bytearray()
    while rest:
        code = rest.pop()
        if code < 0x80:
            backwards += bytes(0 if code >> bit & 1 else rest.pop() for bit in range(6, -1, -1))
        else:
            backwards += bytes(code != 0xFF) + bytes(rest.pop() for _ in range((code & 0x7F) + 7))
    return bytes(reversed(backwards))
