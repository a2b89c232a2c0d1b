"""From a database to a draft of each of its tables."""

from collections.abc import Sequence
from dataclasses import replace

import sqlglot
from sqlglot import exp

from prata.bronze.databases.connection import connect
from prata.contract.authoring import NewEntity
from prata.contract.model import DatabaseSource, Entity
from prata.infer.catalog import Catalog, LeftOut, Table
from prata.infer.drafts import Destination, Draft, entity_names
from prata.infer.tables import draft_tables
from prata.infer.trials import Trials, reading_of
from prata.infer.urls import COMMAND_LINE
from prata.project import Project
from prata.support.errors import DataError, UsageError


def draft_database(
    project: Project, url: str, destination: Destination, patterns: Sequence[str], schema: str | None, name: str | None
) -> Draft:
    for entity in destination.present[:1]:
        if isinstance(entity.source, DatabaseSource) and entity.source.url != url:
            raise UsageError(f"{entity.place.file} has another `url`. Give the one written there, or another --write.")
    tables: dict[str, Table] = {}
    present, unread = list[str](), list[str]()
    with connect(project.root, url, url, COMMAND_LINE) as connection:
        catalog = Catalog(connection, schema)
        chosen, others = catalog.names(patterns), [item for item in catalog.schemas if item != catalog.schema]
        elsewhere = f" --schema drafts another: {', '.join(others[:12])}." if others else ""
        if not chosen:
            raise DataError(f"The schema `{catalog.schema}` has no table that this user can see.{elsewhere}")
        if name and chosen[1:]:
            raise UsageError(f"--name is for one table, and there are {len(chosen)}. Choose one with --tables.")
        # Of all the tables, so that a name does not depend on which are chosen.
        every = catalog.names()
        names = dict(zip(every, entity_names(every), strict=True))
        for table in chosen:
            bare = _bare(entity_names([name])[0] if name else names[table], catalog.query(table))
            if why := destination.why_not(bare):
                present.append(f"{table}: {why}.")
                continue
            if not tables:
                destination.check([bare])
            project.progress(f"reading {table}")
            try:
                tables[f"{destination.schema}.{bare.name}"] = catalog.table(table)
            except LeftOut as error:
                unread.append(f"{table}: {error}.")
        is_partial = schema is None and others and connection.dialect.name == "postgresql" and not patterns
    if not tables:
        raise (DataError if unread else UsageError)("\n  - ".join(["No table was drafted:", *unread, *present]))
    with Trials(project) as trials:
        drafts = draft_tables(trials, tables, reading_of(project.settings.locale, project.settings.timezone))
    entities = [_bare(item.id.partition(".")[2], item.table.query, item.technical_keys(drafts)) for item in drafts]
    doubts = [f"{item.id}: {doubt}" for item in drafts for doubt in item.doubts()]
    schemas = [f"All but the schema `{catalog.schema}`.{elsewhere}"] if is_partial else []
    return destination.finish(entities, doubts, [*unread, *present, *schemas])


def _bare(name: str, query: str, technical: str = "") -> NewEntity:
    return NewEntity({"name": name, "query": query}, technical)


def draft_from_catalog(project: Project, entity: Entity, source: DatabaseSource) -> tuple[str, tuple[str, ...]] | None:
    """The technical keys and the doubts, if the entity's query is all of one table."""
    if (named := _whole_table(source.query)) is None:
        return None
    with connect(project.root, source.url, entity.id, entity.place) as connection:
        try:
            catalog = Catalog(connection, named.db or None)
            (name,) = catalog.names([named.name])
            table = catalog.table(name)
        except (LeftOut, UsageError, ValueError):  # Running the query says what is wrong, if anything is.
            return None
    with Trials(project) as trials:
        (draft,) = draft_tables(trials, {entity.id: table}, reading_of(entity.locale, entity.timezone))
    draft = replace(draft, stated="cursor" if source.cursor_column else "full" if entity.load_type == "full" else None)
    return draft.technical_keys([draft]), tuple(draft.doubts())


def _whole_table(query: str) -> exp.Table | None:
    try:
        parsed = sqlglot.parse_one(query, "sqlite")  # It takes every database's quotes.
    except sqlglot.errors.SqlglotError:
        return None
    table = parsed.find(exp.Table)
    is_whole = (
        table and not table.catalog and parsed.sql(comments=False) == f"SELECT * FROM {table.sql(comments=False)}"
    )
    return table if is_whole else None
