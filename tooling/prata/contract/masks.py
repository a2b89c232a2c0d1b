"""Masks: what each column shows in a served copy."""

from collections.abc import Mapping
from dataclasses import replace

from prata.contract.document import Fields
from prata.contract.findings import Findings
from prata.contract.keys.column import HIDE, SHOW
from prata.contract.model import CLASSIFICATION_TAG, Entity, FileSource, is_pii
from prata.contract.personal import follow_headers


def masks_of(entity: Entity) -> Mapping[str, str]:
    """By column. One that reads a masked column's header would give it away, so it is hidden unless it says so."""
    masked = {column.name: column.mask for column in entity.columns if column.mask and column.mask != SHOW}
    marked = [
        replace(column, subject=None, tags={CLASSIFICATION_TAG: "PII"} if column.name in masked else {})
        for column in entity.columns
    ]
    path = entity.source.path if isinstance(entity.source, FileSource) else None
    return masked | {each.name: HIDE for each in follow_headers(marked, {}, path) if each.tags and not each.mask}


def check_masks(entity: Entity, fields: Fields, findings: Findings) -> None:
    described, masks = fields.section("columns"), masks_of(entity)
    for column in entity.columns:
        own = described.section(column.name)
        place = described.at(column.name) if column.name in described else fields.at("serve")
        if "mask" in own and not own.has("mask"):
            fix = f'Write `{HIDE}` for null, and put a template in quotes, like "###-****".'
            findings.error(own.at("mask"), f"`mask` is empty, so `{column.name}` would be served as it is. {fix}")
        elif not entity.serve or own.has("mask"):
            continue
        elif column.name in masks:
            fix = f"Give it a `mask` of its own, or `mask: {SHOW}` if it gives nothing away."
            findings.warn(place, f"`{column.name}` reads the header of a masked column, so it is served as null. {fix}")
        elif is_pii(column.tags):
            fix = f"Give it a `mask`, or `mask: {SHOW}` if that is meant."
            findings.warn(place, f"`{column.name}` is PII, and is served with no mask. {fix}")
