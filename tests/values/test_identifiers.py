"""Tax identifiers, against python-stdnum."""

import random
import re
from string import ascii_uppercase, digits

import pytest
from stdnum.ar import cuit
from stdnum.br import cnpj, cpf
from stdnum.cl import rut
from stdnum.es import nif

from support.value_reader import Error, Typed

ORACLES = {"cpf": cpf, "cnpj": cnpj, "cuit": cuit, "rut": rut, "nif": nif}
PADDED = {"cpf": ("[0-9]+", 11), "cnpj": ("[0-9]+", 14), "nif": ("[0-9]+[A-Z]", 9)}
WRONG = Error("invalid_value")


def column(*names, **more):
    return {"type": "string", "identifiers": list(names), **more}


def random_values(name, chance):
    """Random bodies, each with every ending, so that one or two of them are valid."""

    def some(count, characters=digits):
        zeros = chance.choice([0, 0, 0, 1, 2, 4])
        return "0" * zeros + "".join(chance.choices(characters, k=count - zeros))

    if name in ("cpf", "cnpj"):
        bodies = [some(9) if name == "cpf" else some(12, digits + ascii_uppercase * (n % 2)) for n in range(30)]
        return [f"{body}{ending:02}" for body in bodies for ending in range(100)]
    body = {
        "cuit": lambda: f"{chance.randrange(19, 57)}{some(8)}",
        "rut": lambda: some(chance.choice([6, 7, 8, 8, 9])),
        "nif": lambda: chance.choice(digits + ascii_uppercase) + some(7),
    }[name]
    endings = digits + (ascii_uppercase if name == "nif" else "K")
    return [start + ending for start in (body() for _ in range(200)) for ending in endings]


def expected(names, bare):
    if re.fullmatch(r"(\d)\1*[A-Z]?", bare):
        return WRONG
    if any(ORACLES[name].is_valid(bare) for name in names):
        return bare
    padded = [(name, bare.zfill(PADDED[name][1])) for name in names if name in PADDED]
    fits = [whole for name, whole in padded if re.fullmatch(PADDED[name][0], bare) and ORACLES[name].is_valid(whole)]
    return fits[0] if len(fits) == 1 else WRONG


@pytest.mark.parametrize(
    "names",
    [*([name] for name in ORACLES), ["cpf", "cnpj"], pytest.param(list(ORACLES), marks=pytest.mark.slow)],
    ids="-".join,
)
def test_random_values_agree_with_stdnum(reader, names):
    chance, wanted = random.Random(15), {}
    for value in (value for name in names for value in random_values(name, chance)):
        bare = value.lstrip("0") or value if chance.random() < 0.5 else value
        dressed = f"{bare[:2]} {bare[2:5]}.{bare[5:-1]}-{bare[-1]}".lower() if len(bare) > 6 else bare
        wanted[chance.choice([bare, dressed])] = expected(names, bare)
    assert 20 < sum(value != WRONG for value in wanted.values()) < len(wanted) / 4
    assert reader.read(column(*names), list(wanted)) == wanted


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        (
            ["cpf"],
            {" 529.982.247-25\u00a0": "52998224725", "1234567890": "01234567890", "191": "00000000191", "": None},
        ),
        (["cpf"], dict.fromkeys(["111.111.111-11", "0", "-", "-1234567890", "1234567890.0", "052998224725"], WRONG)),
        (["cpf"], {Typed("1234567890"): "01234567890", Typed("1234567890.00"): "01234567890", Typed("1.91"): WRONG}),
        (["cpf"], {Typed("5.2998224725e+10"): "52998224725", Typed("1e300"): WRONG, Typed("-191"): WRONG}),
        (["cpf", "cnpj"], {"191": WRONG, "000.000.001-91": "00000000191", "00.000.000/0001-91": "00000000000191"}),
        (["cnpj"], {"12.abc.345/01de-35": "12ABC34501DE35", "00.000.000/0000-00": WRONG}),
        (["rut"], {"CL 12.531.909-2": "125319092", "11.111.111-1": WRONG}),
        (["nif"], {"ES B-58378431": "B58378431", "1234567-l": "01234567L", "00000000T": WRONG}),
    ],
)
def test_cells(reader, names, cells):
    assert reader.read(column(*names), list(cells)) == cells


def test_other_rules_see_the_stored_form(reader):
    rules = column("cpf", pattern="5[0-9]{10}", required=True)
    cells = {"529.982.247-25": "52998224725", "1234567890": WRONG, "x": WRONG, "": Error("missing_required")}
    assert reader.read(rules, list(cells)) == cells
    sentence = reader.scalar(
        reader.call("prata_error_sentence", column=rules | {"name": "c"}, reading={}, error_sql="'invalid_value'")
    )
    assert sentence.startswith("c is not a valid CPF (columns.c.identifier)")
    assert "columns.c.pattern" in sentence
