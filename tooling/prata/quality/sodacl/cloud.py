"""Stands in for Soda Cloud."""

import functools
import logging
from collections.abc import Callable
from typing import Any


def _is_not_about_sending(record: logging.LogRecord) -> bool:
    """Soda would say that it is sending the results to its cloud, and it is not."""
    return not str(record.msg).endswith(("Sending results to Soda Cloud", "Soda Cloud Trace ID not available."))


class _Anything:
    def __contains__(self, _: object) -> bool:
        return True


class LocalCloud:
    """What Soda asks of its cloud. History is handed to each check as it is judged, so none is given here."""

    def __init__(self, scan: Any, on_end: Callable[[], None]) -> None:
        self.soda_cloud_trace_ids: dict[str, str] = {}
        logging.getLogger("soda.scan").addFilter(_is_not_about_sending)
        self._scan, self._on_end = scan, on_end

    def is_samples_disabled(self) -> bool:
        return True

    def get_historic_data(self, _: Any) -> dict[str, Any]:
        return {}

    def get_check_attributes_schema(self) -> list[dict[str, Any]]:
        return self._any_attribute

    @functools.cached_property
    def _any_attribute(self) -> list[dict[str, Any]]:
        settings = (check.check_cfg.source_configurations or {} for check in self._scan._checks)
        names = {self._scan.jinja_resolve(name) for each in settings for name in each.get("attributes", {})}
        return [{"name": name, "type": "checkbox", "allowedValues": _Anything()} for name in names]

    def send_scan_results(self, _: Any) -> None:
        self._on_end()
