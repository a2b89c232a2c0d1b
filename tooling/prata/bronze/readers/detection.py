"""Which format a file is. One that cannot be read is refused here, so that it is never taken for delimited text."""

import re
import zipfile
from pathlib import Path

from prata.bronze.limits import Unreadable
from prata.bronze.readers import archives
from prata.bronze.readers.registry import FORMATS, Format
from prata.contract.model import FileSettings
from prata.contract.places import is_span, places

_HEAD_BYTES = 4096
_FIXED = "Set `file.format: fixed` and `file.record_types`, as in docs/recipes.md."
_OWN_READER = "Set `file.reader` to a function that reads it, as in docs/layouts.md."
_OFX_READER = "Set `file.reader` to a function that reads it, as in docs/recipes.md."
_SAVE_AGAIN = "Open it and save it as xlsx, or set `file.reader`."
_NOT_TABLES = (
    (rb"\s*OFXHEADER\s*:", "an OFX statement", _OFX_READER),
    (rb"ID;P[^\r\n]*[\r\n]+(?:[BC];[XY]\d|F;[A-Z]+\d|P;P(?:General|0)|O;[A-Z][;\r\n])", "a SYLK sheet", _SAVE_AGAIN),
    (rb"TABLE[\r\n]+0,1[\r\n]", "a DIF sheet", _SAVE_AGAIN),
    (rb"(?is)(?:[\w-]+: [^\n]*\n\s*){0,9}MIME-Version: ?1\.0.*multipart/related", "a web archive (MHTML)", _SAVE_AGAIN),
    (rb"\{\\rtf", "an RTF document", _SAVE_AGAIN),
    (rb"!(?:Type:|Account[\r\n]|Option:)", "a QIF statement", _OWN_READER),
    (rb"\{1:F01|:20:[^\r\n]*[\r\n]+:2[15]:", "a SWIFT statement", _OWN_READER),
    (rb"UNA:\+|UNB\+UNO|ISA\*0\d\*", "an EDI message", _OWN_READER),
)
_NEED_A_LAYOUT = (
    (rb"\d{3}00000 {9}[012][^\r\n;|\t]{120}", "a CNAB 240 file", _FIXED),
    (rb"0(?:1REMESSA|2RETORNO)", "a CNAB 400 file", _FIXED),
    (rb"00COTAHIST", "a COTAHIST file", _FIXED),
    (rb"\|0000\|[^\r\n]*\|\s*[\r\n]\|\w{4}\|", "a SPED file", "Set `file.record_types`, as in docs/recipes.md."),
)
_SPREADSHEET_XML = re.compile(rb"<(?:\w+:)?Workbook\b[^>]*urn:schemas-microsoft-com:office:spreadsheet")
_OFX = re.compile(rb"\s*(?:<\?[^>]*>\s*)*<OFX>")


def find_format(path: Path, name: str, settings: FileSettings) -> Format:
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    signed = next((item for item in FORMATS.values() if item.signature and re.match(item.signature, head)), None)
    found = _zip_format(path) if signed and signed.name == "zip" else signed
    extension = name.rpartition(".")[2].lower()
    if settings.reader:
        # Many formats are zips inside, and their readers want them whole.
        is_packed = found and not found.read and (found.name != "zip" or extension == "zip")
        return found if found and is_packed else FORMATS["reader"]
    found = found or _text_format(head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe"), extension, settings)
    if found.read:
        _check_settings(found, settings)
    return found


def _text_format(text: bytes, extension: str, settings: FileSettings) -> Format:
    """By `file.format`, or markup by its start; then by the name, and then by the start."""
    if settings.format in ("csv", "html"):
        return FORMATS[settings.format]
    has_layout = settings.columns or settings.record_types
    for pattern, kind, fix in _NOT_TABLES + (() if has_layout else _NEED_A_LAYOUT):
        if re.match(pattern, text):
            raise Unreadable(f"it seems to be {kind}, which is not delimited text. {fix}")
    if not (settings.records or settings.columns):
        if _SPREADSHEET_XML.search(text):
            raise Unreadable(f"it is a workbook in Excel 2003's XML. {_SAVE_AGAIN}")
        if _OFX.match(text):
            raise Unreadable(f"it is an OFX statement. If it is XML, set `file.records: STMTTRN`. {_OFX_READER}")
    formats = FORMATS.values()
    by_start = next((item for item in formats if item.text_start and re.match(item.text_start, text)), None)
    claimed = settings.format or next((item.name for item in formats if extension in item.extensions), None)
    if by_start and by_start.is_markup:
        is_xml = settings.format == "xml" or (claimed == "xml" and settings.records)
        found = FORMATS["xml"] if is_xml else by_start
        # A server's error page, saved under the name that was asked for, may have a table too.
        claimed = claimed or ("csv" if extension in ("csv", "tsv") else None)
        if found.name == "xml" or claimed in (None, "xls", "xlsx", "html"):
            return found
    elif claimed and FORMATS[claimed].is_text:
        return FORMATS[claimed]
    # Many systems export delimited text and call it .xls.
    elif claimed is None or (claimed == "xls" and re.search(rb"[\t;,].*[\r\n]", text)):
        return by_start or FORMATS["csv"]
    seems = f", but {by_start.name.upper()}" if by_start else ""
    raise Unreadable(
        f"it is not the {claimed} file that it claims to be{seems}. Have it sent again, or set `file.format`."
    )


def _check_settings(found: Format, settings: FileSettings) -> None:
    """A layout that this format has no use for is not passed over in silence."""
    are_paths = not all(map(is_span, places(settings.columns).values()))
    unused = {
        "record_types": settings.record_types and found.name not in ("csv", "fixed"),
        "records": settings.records and not settings.record_types and not found.has_paths,
        "columns": settings.columns
        and (isinstance(settings.columns, tuple) if found.has_paths else are_paths or not found.has_lines),
        "skip_lines": settings.skip_lines and not found.has_lines,
    }
    if key := next((key for key, is_unused in unused.items() if is_unused), None):
        raise Unreadable(f"it is {found.name}, which this `file.{key}` does not fit. Narrow `path`, or mend the key.")


def _zip_format(path: Path) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
    except (*archives.DAMAGE, NotImplementedError):
        raise Unreadable("it is not a whole zip file or workbook. Have it sent again, or remove it.") from None
    return next((item for item in FORMATS.values() if item.zip_member in members), FORMATS["zip"])
