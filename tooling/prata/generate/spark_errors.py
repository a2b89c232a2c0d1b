"""Spark cannot catch an error, and gives null for a bad cast. So where DuckDB would raise is worked out beforehand."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp


def is_error(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name == "error"


@dataclass(frozen=True)
class Raising:
    texts: list[str]
    """Those of the calls of error()."""
    with_casts: bool

    def within(self, node: exp.Expr | None) -> exp.Expr | None:
        """SQL for the first error that is reached: its text's number, from 1; 0 for any other; null for none."""
        if node is None or isinstance(node, exp.Lambda):
            return None
        if is_error(node):
            said = next((argument.name for argument in node.expressions if argument.is_string), None)
            return exp.Literal.number(self.texts.index(said) + 1 if said in self.texts else 0)
        arguments = node.expressions
        match node, node.name if isinstance(node, exp.Anonymous) else None:
            case exp.Case(), _:
                branches = [(node.this.eq(b.this) if node.this else b.this, b.args["true"]) for b in node.args["ifs"]]
                return self._of_branches(branches, node.args.get("default"))
            case exp.If(), _:
                return self._of_branches([(node.this, node.args["true"])], node.args.get("false"))
            case _, "if" if len(arguments) == 3:
                return self._of_branches([(arguments[0], arguments[1])], arguments[2])
            case _, "coalesce" | "ifnull":
                return self._of_branches([(_is_there(argument), None) for argument in arguments], None)
        return _first([*map(self.within, node.iter_expressions()), self._own(node) if self.with_casts else None])

    def _own(self, node: exp.Expr) -> exp.Expr | None:
        if isinstance(node, exp.Cast) and not isinstance(node, exp.TryCast) and not node.this.is_string:
            return exp.case().when(exp.and_(_is_there(node.this), node.is_(exp.Null())), "0")
        if isinstance(node, exp.Mod):
            return exp.case().when(exp.and_(_is_there(node.this), node.expression.eq(0)), "0")
        return None

    def _of_branches(self, branches: list[tuple[exp.Expr, exp.Expr | None]], last: exp.Expr | None) -> exp.Expr | None:
        """A branch that is not taken raises nothing."""
        later = self.within(last)
        for condition, result in reversed(branches):
            taken = self.within(result)
            chosen = exp.case().when(condition, taken or exp.Null()).else_(later or exp.Null())
            later = _first([self.within(condition), chosen if taken or later else None])
        return later


def _is_there(node: exp.Expr) -> exp.Expr:
    return exp.not_(exp.paren(node).is_(exp.Null()))


def _first(candidates: Iterable[exp.Expr | None]) -> exp.Expr | None:
    found = [candidate for candidate in candidates if candidate]
    return exp.Anonymous(this="coalesce", expressions=found) if found[1:] else next(iter(found), None)
