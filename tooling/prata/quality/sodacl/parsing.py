"""Soda's own parser, made quick and made to say where each problem is."""

import functools
import inspect
import re
from dataclasses import dataclass, field
from datetime import timedelta
from types import SimpleNamespace
from typing import Any

from soda.sodacl.metric_check_cfg import MetricCheckCfg
from soda.sodacl.sodacl_cfg import SodaCLCfg
from soda.sodacl.sodacl_parser import AntlrParser, SodaCLParser

from prata.generate.checks import SODA_DATA_SOURCE
from prata.quality.sodacl.fast_yaml import load_plain
from prata.support import clock

# Soda works this signature out seventeen times for each check, which is half of all its parsing time.
MetricCheckCfg.__init__.__signature__ = inspect.signature(MetricCheckCfg.__init__)


@dataclass(frozen=True)
class ParseError:
    line: int
    message: str
    check: str | None = None
    """The text of the check that it is about."""


@dataclass(frozen=True)
class ParsedCheck:
    line: int
    table: str | None
    """As written after `checks for`."""
    config: Any


@dataclass
class Parsed:
    checks: list[ParsedCheck] = field(default_factory=list)
    errors: list[ParseError] = field(default_factory=list)
    headers: dict[str, int] = field(default_factory=dict)


def empty_config() -> Any:
    """For parsing with no scan to run."""
    return SodaCLCfg(SimpleNamespace(_variables={"NOW": clock.now().isoformat()}))


def parse_sodacl(config: Any, text: str, file: str) -> Parsed:
    """Adds the checks to Soda's `config`. Nothing is logged or raised."""
    parser = _Parser(config, file)
    try:
        parser.parse_sodacl_yaml_str(text)
    except Exception:  # Soda takes the shape of its input on trust.
        parser.error("this does not have the shape of SodaCL. Start a section with `checks for schema.table:`.")
    return parser.parsed


def has_freshness_threshold(config: Any) -> bool:
    """Soda passes a freshness check whose threshold it cannot read. Seconds are among those, so they are read here."""
    settings = config.source_configurations or {}
    inline = config.source_line.partition(")")[2]
    for level, written in (
        ("fail", inline or settings.get("fail")),
        ("warn", None if inline else settings.get("warn")),
    ):
        if written and getattr(config, f"{level}_freshness_threshold") is None:
            seconds = re.fullmatch(r"(?: <|when >)=? (\d{1,12})s", str(written))
            if not seconds:
                return False
            setattr(config, f"{level}_freshness_threshold", timedelta(seconds=int(seconds[1])))
    return config.fail_freshness_threshold is not None or config.warn_freshness_threshold is not None


@functools.lru_cache(maxsize=4096)
def _syntax_tree(rule: str, text: str) -> Any:
    return AntlrParser(text, lambda parser: getattr(parser, rule)())


class _Parser(SodaCLParser):  # type: ignore[misc]
    """It is its own log, as Soda logs most errors with no place."""

    location: Any

    def __init__(self, config: Any, file: str) -> None:
        super().__init__(sodacl_cfg=config, logs=self, file_path=file, data_source_name=SODA_DATA_SOURCE)
        self.parsed = Parsed()
        self._check: str | None = None

    def error(self, message: str, *_: Any, location: Any = None, exception: Any = None, **__: Any) -> None:
        mark = getattr(exception, "problem_mark", None)
        line = mark.line + 1 if mark else (location or self.location).line or 1
        cause = f": {exception.problem}" if getattr(exception, "problem", None) else ""
        if all(error.line != line for error in self.parsed.errors):
            self.parsed.errors.append(ParseError(line, message + cause, self._check))

    def warning(self, message: str, **details: Any) -> None:
        if "Skipping" in message or "Invalid" in message:
            self.error(message, **details)

    def info(self, message: str, **_: Any) -> None:
        if "will be ignored" in message:
            self.error("a check's settings stand level with the check, and would be ignored. Indent them further.")

    def log_message_present(self, _: str) -> bool:
        return False

    def _parse_yaml_str(self, text: str) -> Any:
        content = load_plain(text)
        if content is None:
            content = super()._parse_yaml_str(text)
        self.path_stack.set_antlr_collection_in_file_path_element(content)
        if content:
            self.parsed.headers = {str(header): content.lc.key(header)[0] + 1 for header in content}
        return content

    def antlr_parse_check(self, text: str) -> Any:
        return _syntax_tree("check", text)

    def antlr_parse_section_header(self, text: str) -> Any:
        return _syntax_tree("section_header", text)

    def antlr_parse_threshold(self, text: str) -> Any:
        return _syntax_tree("threshold", text)

    def _SodaCLParser__parse_check_configuration(self, item: Any) -> Any:
        if isinstance(item, dict) and item and not isinstance(next(iter(item.values())), dict):
            self.error(f"`{next(iter(item))}:` needs settings under it, indented further. Add them or drop the colon.")
            return None, None
        return super()._SodaCLParser__parse_check_configuration(item)

    def _SodaCLParser__parse_table_check_str(self, header: str, check: str, settings: Any) -> Any:
        return self._one_check(super()._SodaCLParser__parse_table_check_str, header, check, settings)

    def _SodaCLParser__parse_data_source_check_str(self, header: str, check: str, settings: Any) -> Any:
        return self._one_check(super()._SodaCLParser__parse_data_source_check_str, header, check, settings)

    def _one_check(self, parse: Any, header: str, check: str, settings: Any) -> Any:
        """One broken check must not hide the problems of the next."""
        location, depth, outer = self.location, len(self.path_stack.path_elements), self._check
        self._check = str(check)
        try:
            config = parse(header, check, settings)
        except Exception as error:
            config = None
            cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else "a value of the wrong kind"
            self.error(f"Soda cannot read the settings of `{check}` ({cause}). Check each of them.", location=location)
        del self.path_stack.path_elements[depth:]
        self.location, self._check = location, outer
        if config is not None and outer is None:
            table = re.fullmatch(r"checks for (.+?)(?: \[.*\])?", header)
            self.parsed.checks.append(ParsedCheck(location.line or 1, table[1] if table else None, config))
        return config
