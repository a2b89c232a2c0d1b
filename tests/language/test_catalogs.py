"""Every marked message has its translations, and they fit it."""

import pickle
import re
from datetime import datetime
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po

from prata.control.corrections import NOTES
from prata.support.language import CATALOGS, LANGUAGES, Language, joined, phrase, plural, reworded
from support.project import ScratchProject, call_prata

TRANSLATED = [code for code in LANGUAGES if code != "en"]


@pytest.fixture(scope="module")
def marked():
    with (CATALOGS / "babel.cfg").open() as file:
        methods, options = parse_mapping_cfg(file)
    found = extract_from_dir(CATALOGS.parent, methods, options, keywords={"phrase": None, "plural": (1, 2)})
    return {message for _, _, message, *_ in found}


def catalog(code):
    with (CATALOGS / f"{code}.po").open("rb") as file:
        return [message for message in read_po(file, abort_invalid=True) if message.id]


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def fixed_parts(text):
    """Placeholders and commands."""
    return {name for _, name, _, _ in Formatter().parse(text) if name}, set(re.findall("`.*?`", text))


@pytest.mark.parametrize("code", TRANSLATED)
def test_no_catalog_lacks_a_message_or_keeps_an_old_one(marked, code):
    translated = {message.id for message in catalog(code) if all(forms(message.string)) and not message.fuzzy}
    assert {"Open all", ("{n} day", "{n} days"), "What is wrong"} <= marked
    assert translated == marked, "Run `make catalogs`, and translate what it adds."


@pytest.mark.parametrize("code", TRANSLATED)
def test_placeholders_and_commands_agree(code):
    for message in catalog(code):
        assert list(map(fixed_parts, forms(message.string))) == list(map(fixed_parts, forms(message.id))), message.id


def test_a_workbooks_headers_never_change():
    """Exports that owners still hold must import."""
    assert {code: [Language(code).say(note) for note in NOTES] for code in LANGUAGES} == {
        "en": ["Source file", "Source line", "What is wrong", "What is accepted"],
        "pt": ["Arquivo de origem", "Nº da linha", "O que está errado", "O que é aceito"],
        "es": ["Archivo de origen", "N.º de línea", "Qué está mal", "Qué se acepta"],
    }


@pytest.mark.parametrize(
    ("code", "locale", "said"),
    [
        ("en", None, "12,345 days; value 1.5; since 2026-03-02 09:05"),
        ("en", "pt_BR", "12.345 days; value 1,5; since 02/03/2026 09:05"),
        ("pt", None, "12.345 dias; valor 1,5; desde 02/03/2026 09:05"),
        ("es", "es_AR", "12.345 días; valor 1,5; desde el 2/3/2026 09:05"),
        ("es", "es_MX", "12,345 días; valor 1.5; desde el 2/3/2026 09:05"),
    ],
)
def test_numbers_and_dates_follow_the_locale(code, locale, said):
    since = phrase("since {moment}", moment=datetime(2026, 3, 2, 9, 5))
    text = joined("; ", [plural("{n} day", "{n} days", 12345), phrase("value {number}", number=1.5), since])
    assert Language(code, locale).say(pickle.loads(pickle.dumps(text))) == said


def test_stored_text_is_english_and_a_users_text_is_never_translated():
    text = phrase(
        "batch {batch} ({file}) is held: {reason}", batch="{n}", file="never", reason=reworded("x", phrase("never"))
    )
    assert text == Language("en", "pt_BR").translated(text) == "batch {n} (never) is held: x"
    assert Language("pt").translated(text) == "o lote {n} (never) está retido: nunca"


@pytest.mark.parametrize(("locale", "language"), [("pt-br", "pt"), ("es_MX", "es"), ("fr_FR", "en"), (None, "en")])
def test_init_takes_the_language_from_the_locale(tmp_path, locale, language):
    call_prata("init", tmp_path, *(["--locale", locale] if locale else [])).expecting(0)
    assert f"\nlanguage: {language}\n" in (tmp_path / "prata.yml").read_text()


def test_an_unknown_language_is_refused(tmp_path):
    said = ScratchProject.init(tmp_path).speaking("pt_BR").prata("validate", expect=2).stderr
    assert re.search(r"prata.yml:\d+.*`language` must be one of en, pt, es", said)
