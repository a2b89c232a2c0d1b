"""A contract's SQL, which is DuckDB's, as Spark needs it. Importing this costs sqlglot's import."""

import re
from typing import Any

import sqlglot
from sqlglot import Token, TokenType, exp

from prata.contract.literals import error_texts
from prata.generate.spark_errors import Raising, is_error
from prata.support.sql_text import spark_text_literal

# sqlglot would rewrite other functions too, some to another meaning and in silence. Those reach Spark by their names.
_TRANSLATED = {
    *("cast", "try_cast", "extract", "position", "substring", "overlay", "trim", "ltrim", "rtrim"),
    *("concat", "strpos", "starts_with", "ends_with", "split", "string_split", "sha256", "dayofweek"),
    *("regexp_replace", "regexp_extract", "regexp_matches", "regexp_full_match"),
}
_BY_NAME = "prata_by_name_"
_REFUSED_OPERATORS = {
    TokenType.TILDE: "regexp_matches or regexp_full_match",
    TokenType.IRLIKE: "regexp_matches or regexp_full_match",
    TokenType.DIV: "floor or round of a division",
}
_FLAGS = {"g": "", "c": "", "i": "iu", "s": "s"}


class _UntranslatableError(Exception):
    pass


def for_spark(expression: str, is_rule: bool = False) -> dict[str, Any]:
    """`sql`, whether it `may_mean_null` and, if it can, where it `raises`; or a `refusal`, for a load on Spark."""
    try:
        duckdb = sqlglot.Dialect.get_or_raise("duckdb")
        tokens = _tokens(expression)
        (tree,) = duckdb.parser().parse_into(exp.Condition, tokens, expression)
        whole = exp.Paren(this=tree)
        for node in reversed(list(whole.dfs())):
            node.replace(_rewritten(node))
        raises = Raising(error_texts(expression), is_rule).within(whole)
        translated = {"sql": _written(whole.this, is_rule)} | ({"raises": _written(raises, is_rule)} if raises else {})
    except (_UntranslatableError, sqlglot.UnsupportedError) as error:
        return {"refusal": str(error)}
    except Exception:  # Whatever sqlglot makes of it, DuckDB may still run it.
        return {"refusal": "it is not one expression of standard SQL. Put text in single quotes, names in double ones"}
    words = {
        token.text.lower() for token in sqlglot.tokenize(expression, "duckdb") if token.token_type.name != "STRING"
    }
    may_mean_null = any(word in ("null", "nullif", "case") or word.startswith("try_") for word in words)
    return translated | {"may_mean_null": may_mean_null}


def _written(tree: exp.Expr, is_rule: bool) -> str:
    whole = exp.Paren(this=tree.copy())
    for node in reversed(list(whole.dfs())):
        if is_error(node):
            node.replace(exp.Null())
        elif is_rule and isinstance(node, exp.Div):
            node.replace(_dividing(node))
        elif isinstance(node, exp.Literal) and node.is_string and not isinstance(node.parent, exp.Interval):
            node.replace(exp.Var(this=spark_text_literal(node.name)))
    return str(whole.this.sql("spark", unsupported_level=sqlglot.ErrorLevel.RAISE, comments=False))


def _dividing(node: exp.Div) -> exp.Expr:
    """By zero, DuckDB gives an infinity, and Spark a null, which would meet any rule."""
    infinite = exp.Mul(this=exp.paren(node.this), expression=_call("double", exp.Literal.string("inf")))
    return exp.case().when(node.expression.eq(0), infinite).else_(node.copy())


def _tokens(expression: str) -> list[Token]:
    tokens = sqlglot.tokenize(expression, "duckdb")
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if instead := _REFUSED_OPERATORS.get(token.token_type):
            raise _UntranslatableError(f"`{token.text}` has another meaning there. Use {instead}")
        is_call = token.token_type == TokenType.VAR and following and following.token_type == TokenType.L_PAREN
        if is_call and token.text.lower() not in _TRANSLATED:
            token.text = _BY_NAME + token.text.lower()
    return tokens


def _rewritten(node: exp.Expr) -> exp.Expr:
    """What sqlglot leaves as it is, or would get wrong."""
    match node:
        case exp.Anonymous():
            name = node.name.removeprefix(_BY_NAME)
            if name == "error" and node.find_ancestor(exp.Lambda):
                raise _UntranslatableError("Spark cannot catch error() in a lambda. Call it outside")
            return _call("log10" if name == "log" and len(node.expressions) == 1 else name, *node.expressions)
        case exp.RegexpReplace():
            return _replacing(node)
        case exp.RegexpLike():
            return _call("regexp_like", node.this, _pattern(node, "flag", "{}"))
        case exp.RegexpFullMatch():
            return _call("regexp_like", node.this, _pattern(node, "options", r"\A(?:{})\z"))
        case exp.RegexpExtract():
            return _call("regexp_extract", node.this, _pattern(node, "parameters", "{}"), node.args["group"])
        case exp.Like() | exp.ILike() if node.expression.is_string and not isinstance(node.parent, exp.Escape):
            node.set("expression", exp.Literal.string(node.expression.name.replace("\\", "\\\\")))
        case exp.Bracket():
            if len(node.expressions) != 1 or node.find(exp.Slice):
                raise _UntranslatableError("Spark has no slices. Use substring")
            return _call("try_element_at", node.this, node.expressions[0])
    return node


def _replacing(node: exp.RegexpReplace) -> exp.Expr:
    """Spark replaces every match, and its replacement names a group as $1."""
    replacement = _constant(node, "replacement")
    if re.search(r"\$\d|\\[^\d\\]", replacement.replace("\\\\", " ")):
        raise _UntranslatableError(r"a replacement names a group as \1, not $1, and a backslash as \\. Write it so")
    if "g" in _constant(node, "modifiers"):
        # Unlike RE2, Java would also take an empty match right after another.
        form, before, added_groups = r"(?>{})(?:(?!\G)|\A)", "", 0
    else:
        form, before, added_groups = r"\A((?s:.*?))({})", "$1", 2
    in_java = re.sub(
        r"\\(\d)|\\(\\)|([$\d])",
        lambda found: f"${int(found[1]) + added_groups}" if found[1] else "\\" + (found[2] or found[3]),
        replacement,
    )
    return _call("regexp_replace", node.this, _pattern(node, "modifiers", form), exp.Literal.string(before + in_java))


def _pattern(node: exp.Expr, flags_argument: str, form: str) -> exp.Expr:
    pattern, flags = _constant(node, "expression"), _constant(node, flags_argument)
    if set(flags) - set(_FLAGS) or {"c", "i"} <= set(flags):
        raise _UntranslatableError(f"Spark has nothing like the flags '{flags}'. Use g, i or s")
    if found := re.search(r"\[:\^?[a-z]+:\]", pattern):
        raise _UntranslatableError(f"Spark reads {found[0]} as a list of letters. Write a range, such as 0-9")
    return exp.Literal.string(f"(?d{''.join(_FLAGS[flag] for flag in flags)})" + form.format(pattern))


def _constant(node: exp.Expr, argument: str) -> str:
    given = node.args.get(argument)
    if given and not given.is_string:
        raise _UntranslatableError("a pattern, its replacement and its flags must each be one text in quotes")
    return str(given.name) if given else ""


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))
