"""What a dbt-duckdb target asks of a connection. dbt takes seconds to import, so a test holds this to dbt's reading."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb

from prata.bronze.store import lend_files
from prata.project import Project
from prata.support.sql_text import quoted_name, text_literal

Entry = Mapping[str, Any]
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:|:memory:")


def local_file(root: Path, path: str) -> Path | None:
    """dbt runs in the project's folder, and DuckDB expands `~`. None for memory, a URL or a server."""
    return None if not path or _SCHEME.match(path) else root / Path(path).expanduser()


def catalog_name(entry: Entry) -> str:
    return str(entry.get("alias") or Path(str(entry.get("path", ""))).name.lstrip(".").split(".")[0])


def silver_attachment(target: Entry) -> Entry | None:
    """The entry of `attach` that is the target's `database`."""
    return next((each for each in target.get("attach") or () if catalog_name(each) == target.get("database")), None)


def connection_config(project: Project) -> dict[str, Any]:
    own = project.duckdb_config
    return own | dict(project.connection.get("config_options") or {}) | _limits(project)


def attach_sql(entry: Entry, path: object, read_only: bool) -> str:
    options = dict(entry.get("options") or {}) | {name: entry[name] for name in ("type", "secret") if entry.get(name)}
    options |= {"read_only": True} if read_only or entry.get("read_only") else {}
    listed = ", ".join(f"{name} {_option(name, value)}" for name, value in options.items() if value is not None)
    alias = f" as {entry['alias']}" if entry.get("alias") else ""
    return f"attach if not exists {text_literal(str(path))}{alias}" + (f" ({listed})" if listed else "")


def apply_profile(connection: duckdb.DuckDBPyConnection, project: Project) -> list[str]:
    """Returns the entries that failed. prata's own tables need none of them, so one that is down closes no gate."""
    if Path.cwd() != project.root:  # Users' views over Bronze hold paths from the project's folder.
        connection.execute(f"set file_search_path = {text_literal(project.root)}")
    lend_files(connection, project)
    failed = []
    for entry, step in _steps(project):
        try:
            if isinstance(step, str):
                connection.execute(step)
            else:
                import fsspec

                options = {name: value for name, value in step.items() if name != "fs"}
                connection.register_filesystem(fsspec.filesystem(step["fs"], **options))
        except (duckdb.Error, ImportError, ValueError, OSError) as error:
            failed.append(f"{entry} ({type(error).__name__})")  # Its words may hold a password.
    return failed


def _steps(project: Project) -> Iterator[tuple[str, str | Entry]]:
    """In dbt's order."""
    target = project.connection
    for extension in target.get("extensions") or ():
        name, repository = (extension, "") if isinstance(extension, str) else (extension["name"], extension["repo"])
        source = f" from {repository if repository.isidentifier() else text_literal(repository)}" if repository else ""
        yield f"the extension {name}", f"install {text_literal(name)}{source}; load {text_literal(name)}"
    secrets = list(target.get("secrets") or ())
    if target.get("use_credential_provider") == "aws":
        secrets.append({"type": "s3", "provider": "credential_chain"})
    for number, secret in enumerate(secrets, 1):
        yield f"secret {number}", _secret_sql(secret, number)
    for number, filesystem in enumerate(target.get("filesystems") or (), 1):
        yield f"filesystem {number}", filesystem
    for number, entry in enumerate(target.get("attach") or (), 1):
        # `bronze` is prata's own catalog.
        if entry is not silver_attachment(target) and catalog_name(entry).lower() != "bronze":
            path = local_file(project.root, entry["path"]) if _is_file(entry) else None
            yield f"attachment {number}", attach_sql(entry, path or entry["path"], entry["path"] != ":memory:")
    for name, value in (dict(target.get("settings") or {}) | _limits(project)).items():
        yield f"the setting {name}", f"set {name} = {text_literal(str(value))}"


def _limits(project: Project) -> dict[str, Any]:
    """prata.yml's win over the profile's, as they do in a load."""
    return {name: value for name, value in project.duckdb_config.items() if name in ("memory_limit", "threads")}


def _is_file(entry: Entry) -> bool:
    """The path of any other type is a connection string."""
    return str(entry.get("type") or (entry.get("options") or {}).get("type") or "duckdb").lower() in (
        "duckdb",
        "sqlite",
    )


def _option(name: str, value: object) -> str:
    is_written_out = name in ("type", "secret") or re.fullmatch(r"""(?s)\s*(['"]).*\1\s*""", str(value))
    return text_literal(value) if isinstance(value, str) and not is_written_out else str(value)


def _secret_sql(secret: Entry, number: int) -> str:
    """Never persistent: storing one is left to dbt."""
    fields = ", ".join(
        f"{name} {_secret_value(name, value)}"
        for name, value in secret.items()
        if value is not None and name not in ("name", "persistent")
    )
    return f"create or replace secret {quoted_name(secret.get('name') or f'_dbt_secret_{number}')} ({fields})"


def _secret_value(name: str, value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{text_literal(str(key))}: {text_literal(str(item))}" for key, item in value.items())
        return f"map {{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(text_literal(str(item)) for item in value)}]"
    return str(value) if name in ("type", "provider", "extra_http_headers") else text_literal(str(value))
