"""What a driver's error means, by its codes: a server words its messages in its own language."""

import re
from urllib.parse import quote

import sqlalchemy as sa

_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|key|odbc_connect", re.IGNORECASE)
_FAMILIES = {"mariadb": "mysql"}
# Each pattern is of whole codes. SQLSTATEs: connection, rollback, resources, intervention, a lock, a timeout.
_PASSING_STATE = r"SQLSTATE (08...|40...|53...|57...|55P03|HYT0.)"
_PASSING = {
    # Too many sessions, shutdown, network, locks, killed, timed out, cannot connect, gone away.
    "mysql": r"104[01]|1203|1226|1053|115[89]|116[01]|1205|1213|1317|1927|1969|3024|4031|200[2356]|2013|2055",
    # Locks, Azure's passing faults, and the lost connections of FreeTDS.
    "mssql": r"1205|1222|1092[89]|40197|40501|40613|4991[89]|49920|2000[23469]|20017|20047",
    # Sessions, locks, starting or stopping, an old snapshot, a lost link, the listener.
    "oracle": r"ORA-(000(18|20|28|54|60)|0103[34]|01089|01555|031(13|14|35)|12170|125(14|16|19|20|28|37|41|43|47))"
    r"|DPY-(4011|4024|600[015])|DPI-10(10|80)",
    "sqlite": r"SQLITE_(BUSY|LOCKED)\w*",
}
# Errors of syntax, names and rights. Any other may quote a value, which may be personal.
_STATEMENT_STATE = r"SQLSTATE (42(?!000)...|0A...|25...|3[DF]...)"
_STATEMENT = {
    "mysql": r"104[469]|105[2456]|106[046]|1109|1111|114[0236]|122[27]|124[18]|1305|1356|1370|158[23]|1630|1792",
    "mssql": r"10[25]|156|195|20[789]|229|230|916|1033|4104|4145|8120",
    "oracle": r"ORA-(009\d\d|01031|01789)",
    "sqlite": r"SQLITE_(ERROR|READONLY|NOTADB|CORRUPT|CANTOPEN)\w*",
}
_NO_FREE_SLOT = re.compile(r"too many|slots|muit[oa]s c|demasiad|reservad", re.IGNORECASE)


def codes(error: BaseException, dialect: sa.Dialect) -> list[str]:
    original = _original(error)
    first = original.args[0] if original.args else None
    if dialect.driver == "pyodbc" and len(original.args) == 2:
        # Each record of the message ends in the server's number, and the first also in the ODBC call's name.
        return [f"SQLSTATE {first}", *re.findall(r"\((\d+)\)(?= \(SQL\w+\)|; \[|$)", str(original.args[1]))[-2:]]
    number = first[0] if isinstance(first, tuple) and first else first
    state = getattr(original, "sqlstate", None) or getattr(original, "pgcode", None)
    found = (
        getattr(original, "sqlite_errorname", None),
        getattr(first, "full_code", None),
        str(number) if isinstance(number, int) else None,
        f"SQLSTATE {state}" if state and not isinstance(number, int) else None,
    )
    return [code for code in found if code]


def is_passing(error: BaseException, dialect: sa.Dialect) -> bool:
    """Whether the same query may well work later."""
    original = _original(error)
    if getattr(error, "connection_invalidated", False) or isinstance(original, ConnectionError | TimeoutError):
        return True
    if not codes(error, dialect):
        return dialect.name == "postgresql" and type(original).__name__ == "OperationalError"
    return _has_code(error, dialect, _PASSING_STATE, _PASSING)


def is_out_of_reach(error: BaseException, engine: sa.Engine) -> bool:
    """Whether a connection that failed was not refused."""
    original, dialect = _original(error), engine.dialect
    if isinstance(original, OSError):
        return not isinstance(original, FileNotFoundError | PermissionError)
    if codes(error, dialect):
        return _has_code(error, dialect, _PASSING_STATE, _PASSING)
    if dialect.driver == "psycopg" and type(original).__name__ == "OperationalError":
        from prata.bronze.databases.postgres import takes_connections

        # libpq gives no code for a failed login. A full server answers a ping too, and only its words tell it apart.
        return not takes_connections(engine) or bool(_NO_FREE_SLOT.search(str(original)))
    return type(original).__name__ in ("OperationalError", "InterfaceError", "ConnectionTimeout")


def query_cause(error: BaseException, dialect: sa.Dialect, url: sa.URL) -> str:
    if _has_code(error, dialect, _STATEMENT_STATE, _STATEMENT) or is_passing(error, dialect):
        return cause(error, url)
    named = ", ".join([type(_original(error)).__name__, *codes(error, dialect)])
    return f"{named}; its text may hold a value, so run the query yourself to read it"


def cause(error: BaseException, url: sa.URL) -> str:
    """The error's first line, without the URL's secrets."""
    original = _original(error)
    has_code = len(original.args) == 2 and all(isinstance(part, int | str) for part in original.args)
    text = "{}: {}".format(*original.args) if has_code else str(original)
    options = (values for name, values in url.normalized_query.items() if _SECRET_OPTION.search(name))
    for secret in filter(None, (url.password, *(value for values in options for value in values))):
        for form in (secret, quote(secret, safe="")):
            text = text.replace(form, "***")
    return text.strip().partition("\n")[0].rstrip(". ") or type(error).__name__


def _has_code(error: BaseException, dialect: sa.Dialect, states: str, own: dict[str, str]) -> bool:
    pattern = f"{states}|{own.get(_FAMILIES.get(dialect.name, dialect.name), states)}"
    return any(re.fullmatch(pattern, code) for code in codes(error, dialect))


def _original(error: BaseException) -> BaseException:
    return getattr(error, "orig", None) or error
