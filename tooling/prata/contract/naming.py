"""How headers, file names and entity names become identifiers."""

import re
import unicodedata

CONNECTIVES = frozenset({"de", "da", "do", "das", "dos", "del"})
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def _words(text: str) -> list[str]:
    # Composing again keeps the marks that make another letter, as in kana and hangul.
    unaccented = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    plain = "".join(char for char in unaccented if unicodedata.category(char) not in ("Mn", "Cf"))
    return re.findall(r"[^\W_]+", _WORD_BOUNDARY.sub(" ", plain).lower())


def snake_case(text: str) -> str:
    return "_".join(_words(text))


def reduce_name(header: str) -> str:
    """`Data de Cadastro` and `data_cadastro` both give `data_cadastro`. Empty if the header has no letter or digit."""
    words = _words(header)
    return "_".join([word for word in words if word not in CONNECTIVES] or words)
