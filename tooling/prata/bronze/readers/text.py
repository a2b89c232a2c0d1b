"""Bytes in any usual encoding, as blocks of UTF-8."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import stringzilla

from prata.bronze.limits import MAX_RECORD_BYTES, MIB, Unreadable, record_too_long
from prata.bronze.readers.request import ReadRequest

BLOCK_BYTES = _SAMPLE_BYTES = 2 * MIB
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_ASCII = bytes(range(128))
# Windows reads the five bytes that cp1252 leaves out as Latin-1 does.
_CP1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_CODE_PAGES = {"cp1252": _CP1252} | {name: bytes(range(256)).decode(name) for name in ("cp850", "mac-roman")}
_LETTERS = "áàâãäçéèêëíîïñóôõöúùûü"
_USUAL = frozenset(_LETTERS + _LETTERS.upper() + "ßºª°§²³½¼´«»¿¡€£©®™–—‘’“”…•·×±µ\xa0")
_LATIN_UTF8 = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|\xef\xbb\xbf")
_FOREIGN_WORD = re.compile(rb"[\xc0-\xff]{4,}")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")


def utf8_chunks(path: Path, request: ReadRequest, line_ends: bytes = b"\n\r") -> Iterator[bytes]:
    """Each chunk but the last ends after one of the bytes `line_ends`. No byte order mark is left at the start."""
    stated = _stated_encoding(path, request.settings.encoding)
    encoding = request.found["encoding"] = stated or _detected_encoding(path, line_ends)
    blocks = _blocks(path, BLOCK_BYTES)
    if stated or encoding.startswith(("utf-16", "utf-32")):
        chunks = _whole_lines(map(str.encode, codecs.iterdecode(blocks, encoding, "replace")), line_ends)
    else:
        chunks = (_as_utf8(chunk, encoding) for chunk in _whole_lines(blocks, line_ends))
    first = next(chunks, b"")
    while first.startswith(codecs.BOM_UTF8):
        first = first.removeprefix(codecs.BOM_UTF8)
    _refuse_binary(first)
    yield first
    yield from chunks


def _blocks(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as stream:
        while block := stream.read(size):
            yield block


def _stated_encoding(path: Path, setting: str | None) -> str | None:
    """A byte order mark wins over the setting."""
    if not setting:
        return None
    try:
        "".encode(setting)
        name = codecs.lookup(setting).name
    except LookupError:
        raise Unreadable(f"`file.encoding: {setting}` is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    head = next(_blocks(path, 4), b"")
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8"
    order = "be" if head.startswith(b"\0") else "le"
    return None if head.startswith(_MARKS) else f"{name}-{order}" if name in ("utf-16", "utf-32") else name


def _detected_encoding(path: Path, line_ends: bytes) -> str:
    """From the first block that is not plain ASCII."""
    blocks = _whole_lines(_blocks(path, _SAMPLE_BYTES), line_ends)
    sample = next((block for block in blocks if not block.isascii() or 0 in block[:64]), b"")
    encoding, *others = allowed = _allowed_encodings(sample)
    if others:
        import chardet

        shown = sample[: len(sample) // 4 * 4] or sample  # Or a UTF-32 mark is taken for UTF-16's.
        found = chardet.detect(shown, include_encodings=allowed, no_match_encoding=encoding, compat_names=False)
        encoding = found["encoding"] or encoding
    start = sample[:200_000]
    if encoding in _CODE_PAGES and len(b"".join(_FOREIGN_WORD.findall(start))) > max(20, len(_non_ascii(start)) / 2):
        raise Unreadable("it is in neither UTF-8 nor a Western encoding. Set `file.encoding`, as in cp1251.")
    return encoding


def _allowed_encodings(sample: bytes) -> list[str]:
    """Given a free choice, chardet takes UTF-8 with one odd byte for cp850, and cp850 in capitals for Mac Roman.

    Even shown only the lines that are not UTF-8, it takes `Peña` and `Nº` in cp1252 for Mac Roman. It also takes
    a few stray zero bytes for UTF-16, and UTF-16 with no-break spaces for binary.
    """
    if sample.startswith(_MARKS):
        return ["utf-16", "utf-32"]
    even, odd_places = sample[:2000:2].count(0), sample[1:2000:2].count(0)
    if abs(even - odd_places) > len(sample[:2000]) // 4:
        return ["utf-16-be" if even > odd_places else "utf-16-le"]
    readable = sample.decode(errors="ignore").encode()
    stray = len(sample) - len(readable)
    if not stray or _count_latin_utf8(sample) >= stray or len(_non_ascii(readable)) > 4 * stray:
        return ["utf-8"]
    counts = Counter(_non_ascii(sample)[:20_000])
    odd = {
        name: sum(count for byte, count in counts.items() if table[byte] not in _USUAL) / counts.total()
        for name, table in _CODE_PAGES.items()
    }
    is_nonsense = len(counts) > 2 and odd["cp1252"] > 0.2
    return [name for name in odd if is_nonsense and odd[name] <= 0.02] or ["cp1252"]


def _non_ascii(data: bytes) -> bytes:
    return data.translate(None, _ASCII)


def _count_latin_utf8(data: bytes) -> int:
    return int(pc.count_substring_regex(pa.scalar(data), _LATIN_UTF8.pattern.decode()).as_py())


def _whole_lines(blocks: Iterable[bytes], line_ends: bytes) -> Iterator[bytes]:
    rest, lines_before = b"", 0
    for block in blocks:
        data = rest + block
        # A carriage return at the very end may be half of a line end.
        cut = max(data.rfind(end, 0, len(data) - data.endswith(b"\r")) for end in line_ends) + 1
        if len(data) > MAX_RECORD_BYTES and not any(data.find(end, 0, MAX_RECORD_BYTES) >= 0 for end in line_ends):
            raise record_too_long(lines_before + 1)
        if cut:
            lines_before += stringzilla.count(data, b"\n", 0, cut) or data.count(b"\r", 0, cut)
            yield data[:cut]
        rest = data[cut:]
    if rest:
        yield rest


def _refuse_binary(first: bytes) -> None:
    sample = first[:4096].decode(errors="ignore").rstrip("\0")
    controls = Counter(_BINARY.findall(sample))
    if first.startswith(b"%PDF-") or (len(controls) > 4 and controls.total() > len(sample) // 50):
        raise Unreadable(
            "it is not text, nor a workbook, Parquet, gzip or zip. Narrow `path`, or set `file.format` to its own."
            " If it is meant as text, have it sent without control characters."
        )


def _as_utf8(lines: bytes, encoding: str) -> bytes:
    """Files joined from several exports mix encodings, so a line of UTF-8 stays one in any of them."""
    if encoding == "utf-8":
        return lines if _is_utf8(lines) else lines.decode(errors="prata_stray_bytes").encode()
    has_utf8 = _count_latin_utf8(lines)
    parts = lines.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True) if has_utf8 else [lines]
    return b"".join(
        part
        if has_utf8 and _LATIN_UTF8.search(part) and _is_utf8(part)
        else codecs.charmap_decode(part, "strict", _CODE_PAGES[encoding])[0].encode()  # type: ignore[arg-type]
        for part in parts
    )


def _is_utf8(data: bytes) -> bool:
    try:
        pa.array([data], pa.binary()).cast(pa.string())  # Several times faster than decoding it.
    except pa.ArrowInvalid:
        return False
    return True


def _read_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    """In UTF-8, a cp1252 letter has one reading. Anything else, a character cut short too, is marked as corrupt."""
    assert isinstance(error, UnicodeDecodeError)
    char, following = _CP1252[error.object[error.start]], error.object[error.start + 1 : error.start + 2]
    cut_short = (char in "ÂÃ" and not following.isupper()) or (char == "â" and not following.isalpha())
    if char in _USUAL and not cut_short:
        return char, error.start + 1
    return "\ufffd", error.end


codecs.register_error("prata_stray_bytes", _read_stray_bytes)
