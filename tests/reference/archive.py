"""Writes recordings in the format that recordings.py reads, the same bytes for the same tree."""

import io
import json
import struct
import zipfile

import numpy as np


def write(path, groups):
    numbers, starts, files = bytearray(), {}, {}

    def store(value):
        if isinstance(value, bytes):
            name = f"files/{len(files)}"
            files[name] = value
            return {"$file": name}
        array = np.asarray(value, "<f8")
        raw = array.tobytes()
        if raw not in starts:  # Most cases share their data and their first parameters.
            starts[raw] = len(numbers) // array.itemsize
            numbers.extend(raw)
        return {"$array": [starts[raw], array.shape]}

    index = json.dumps(groups, default=store, separators=(",", ":"))
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(pack({"index.json": index, "numbers.f64": bytes(numbers)} | files))
    unfinished.replace(path)


def pack(entries):
    """A zip without time stamps. LZMA finds what cases far apart have in common."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_LZMA)
    return buffer.getvalue()


def without_times(model):
    """A zip exactly as Java wrote it, but dated 1980, so that recording again changes no byte."""
    data, date = bytearray(model), struct.pack("<HH", 0, 0x21)
    with zipfile.ZipFile(io.BytesIO(model)) as archive:
        listed = archive.start_dir
        for entry in archive.infolist():
            for offset in (entry.header_offset + 10, listed + 12):
                data[offset : offset + 4] = date
            listed += 46 + sum(struct.unpack_from("<HHH", data, listed + 28))
    return bytes(data)
