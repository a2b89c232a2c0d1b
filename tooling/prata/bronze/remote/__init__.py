"""Files behind a URL."""

from pathlib import Path

from prata.bronze.locations import SourceFile
from prata.contract.model import Entity


def remote_files(url: str, entity: Entity, scratch: Path) -> list[SourceFile]:
    if url.lower().startswith(("http://", "https://")):
        from prata.bronze.remote.web import web_files

        return list(web_files(url, entity, scratch))
    from prata.bronze.remote.filesystems import listed_files

    return list(listed_files(url, entity, scratch))
