"""The bytes and the text of a file."""

from __future__ import annotations

import gzip
import unicodedata
import zlib
from pathlib import Path

from ergmlab._base.resources import require_memory
from ergmlab.errors import GraphFileError

_CHUNK = 1 << 24
_WORKING_BYTES = 8
"""Memory needed to read a file, for each of its bytes."""


def split_name(path: Path) -> tuple[str, str]:
    """Return the stem and the extension in lower case, both without any .gz."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.stem, plain.suffix.lower()


def read_bytes(path: Path) -> bytes:
    chunks: list[bytes] = []
    try:
        with (gzip.open if path.suffix.lower() in (".gz", ".graphmlz") else open)(path, "rb") as stream:
            while chunk := stream.read(_CHUNK):
                require_memory(_WORKING_BYTES * (_CHUNK * len(chunks) + len(chunk)), f"reading {path}", "split it")
                chunks.append(chunk)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise GraphFileError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
    return b"".join(chunks)


def read_text(path: Path) -> str:
    """Return a file's text, with plain line ends and composed accents."""
    from charset_normalizer import from_bytes

    # Labels are not prose, so judge an encoding by whether it decodes, not by how the text looks.
    match = from_bytes(
        read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], steps=1, chunk_size=1, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise GraphFileError(f"{path}: this is not a text file, or it holds NUL characters; save it as UTF-8 text")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)
