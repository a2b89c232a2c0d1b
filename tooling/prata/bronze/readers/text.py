"""Bytes in any usual encoding, as blocks of UTF-8."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.limits import MAX_RECORD_BYTES, MIB, Unreadable, record_too_long
from prata.bronze.readers.request import ReadRequest

BLOCK_BYTES = 2 * MIB
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_ASCII = bytes(range(128))
# Windows reads the five bytes that cp1252 leaves out as Latin-1 does.
_CP1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_TABLES = {"cp1252": _CP1252} | {name: bytes(range(256)).decode(name) for name in ("cp850", "mac_roman")}
_LETTERS = "áàâãäçéèêëíîïñóôõöúùûü"
_USUAL = frozenset(_LETTERS + _LETTERS.upper() + "ßºª°§²³½¼´«»¿¡€£©®™–—‘’“”…•·×±µ\xa0")
_LATIN_UTF8 = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|\xef\xbb\xbf")
_FOREIGN_WORD = re.compile(rb"[\xc0-\xff]{4,}")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")


def utf8_chunks(path: Path, request: ReadRequest, line_ends: bytes = b"\n\r") -> Iterator[bytes]:
    """Each chunk but the last ends after one of the bytes `line_ends`. No byte order mark is left at the start."""
    head = next(_blocks(path), b"")
    blocks = _blocks(path)
    encoding = _stated_encoding(head, request.settings.encoding)
    request.found["encoding"] = encoding or "utf-8"
    if encoding:
        chunks = _whole_lines((text.encode() for text in codecs.iterdecode(blocks, encoding, "replace")), line_ends)
    else:
        chunks = map(_Guesser(request).to_utf8, _whole_lines(blocks, line_ends))
    first = next(chunks, b"")
    while first.startswith(codecs.BOM_UTF8):
        first = first.removeprefix(codecs.BOM_UTF8)
    _refuse_binary(first)
    yield first
    yield from chunks


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            yield block


def _stated_encoding(head: bytes, setting: str | None) -> str | None:
    """From the byte order mark, the contract, or the zero bytes of UTF-16; None for UTF-8 or a one-byte encoding."""
    if marked := next((name for mark, name in _MARKS if head.startswith(mark)), None):
        return marked
    even, odd = head[:2000:2].count(0), head[1:2000:2].count(0)
    wide = abs(even - odd) > len(head[:2000]) // 4
    unmarked = ("utf-16-be" if even > odd else "utf-16-le") if wide else None
    if not setting:
        return unmarked
    try:
        "".encode(setting)
        name = codecs.lookup(setting).name
    except LookupError:
        raise Unreadable(f"`file.encoding: {setting}` is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8"
    return {"utf-16": unmarked or "utf-16-le", "utf-32": "utf-32-le"}.get(name, name)


def _whole_lines(blocks: Iterable[bytes], line_ends: bytes) -> Iterator[bytes]:
    rest, lines_before = b"", 0
    for block in blocks:
        data = rest + block
        # A carriage return at the very end may be half of a line end.
        cut = max(data.rfind(end, 0, len(data) - data.endswith(b"\r")) for end in line_ends) + 1
        if len(data) > MAX_RECORD_BYTES and not any(data.find(end, 0, MAX_RECORD_BYTES) >= 0 for end in line_ends):
            raise record_too_long(lines_before + 1)
        if cut:
            lines_before += data.count(b"\n", 0, cut) or data.count(b"\r", 0, cut)
            yield data[:cut]
        rest = data[cut:]
    if rest:
        yield rest


def _refuse_binary(first: bytes) -> None:
    sample = first[:4096].decode(errors="ignore").rstrip("\0")
    controls = Counter(_BINARY.findall(sample))
    if first.startswith(b"%PDF-") or (len(controls) > 4 and controls.total() > len(sample) // 50):
        raise Unreadable("it is not text, nor a workbook, Parquet, gzip or zip. Narrow `path`, or set `file.format`.")


class _Guesser:
    """UTF-8 until a byte says otherwise. Files joined from several exports mix encodings, so lines are judged too."""

    def __init__(self, request: ReadRequest) -> None:
        self._found = request.found
        self._table: str | None = None
        self._seen_utf8 = False

    def to_utf8(self, block: bytes) -> bytes:
        if block.isascii():
            return block
        if self._table is None and _is_utf8(block):
            self._seen_utf8 = True
            return block
        latin_utf8 = pc.count_substring_regex(pa.scalar(block), _LATIN_UTF8.pattern.decode()).as_py()
        if self._table is None and (self._seen_utf8 or _is_mostly_utf8(block, latin_utf8)):
            self._seen_utf8 = True
            return block.decode(errors="prata_stray_bytes").encode()
        if self._table is None:
            self._found["encoding"] = name = _one_byte_encoding(block)
            self._table = _TABLES[name]
        table = self._table
        if not latin_utf8:
            return codecs.charmap_decode(block, "strict", table)[0].encode()  # type: ignore[arg-type]
        return b"".join(
            line if _LATIN_UTF8.search(line) and _is_utf8(line) else "".join(table[byte] for byte in line).encode()
            for line in block.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        )


def _is_utf8(data: bytes) -> bool:
    try:
        pa.array([data], pa.binary()).cast(pa.string())  # Several times faster than decoding it.
    except pa.ArrowInvalid:
        return False
    return True


def _is_mostly_utf8(block: bytes, latin_utf8: int) -> bool:
    readable = block.decode(errors="ignore").encode()
    stray = len(block) - len(readable)
    return latin_utf8 >= stray or len(readable.translate(None, _ASCII)) > 4 * stray


def _read_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    """In UTF-8, a cp1252 letter has one reading. Anything else, a character cut short too, is marked as corrupt."""
    assert isinstance(error, UnicodeDecodeError)
    char, following = _CP1252[error.object[error.start]], error.object[error.start + 1 : error.start + 2]
    cut_short = (char in "ÂÃ" and not following.isupper()) or (char == "â" and not following.isalpha())
    if char in _USUAL and not cut_short:
        return char, error.start + 1
    return "\ufffd", error.end


codecs.register_error("prata_stray_bytes", _read_stray_bytes)


def _one_byte_encoding(block: bytes) -> str:
    """cp1252, unless it makes nonsense of what Excel's "MS-DOS" or "Macintosh" CSV reads as plain Latin letters."""
    sample = block.translate(None, _ASCII)[:20_000]
    if sum(map(len, _FOREIGN_WORD.findall(block[:200_000]))) > max(
        20, len(block[:200_000].translate(None, _ASCII)) / 2
    ):
        raise Unreadable("it is in neither UTF-8 nor a Western encoding. Set `file.encoding`, as in cp1251.")
    counts = Counter(sample)
    odd = {name: sum(n for byte, n in counts.items() if table[byte] not in _USUAL) for name, table in _TABLES.items()}
    best = min(odd, key=odd.__getitem__)
    is_clear = len(counts) > 2 and odd["cp1252"] > len(sample) / 5 and odd[best] <= len(sample) / 50
    return best if is_clear else "cp1252"
