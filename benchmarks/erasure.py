"""Erasing one customer, and then a thousand, from the large load."""

from benchmarks.loads import Setup, customer_contract
from benchmarks.measure import agree

_KEY = {"PRATA_PRIVACY_KEY": "the benchmark's key"}
_PEOPLE = """
select string_agg(email, chr(10)) as emails, count(*) as people, (select count(*) from vendas.clientes) as silver_rows
from (select email from vendas.clientes where email is not null order by md5(email) limit {})
"""


def erasure(setup: Setup) -> None:
    """The people are spread over the whole file, so a thousand of them are in every part."""
    columns = customer_contract()["entities"][0]["columns"] | {"email": {"subject": "email"}}
    with setup.project(columns=columns) as project:
        project.load("first load", setup.input(setup.rows))
        for name, count in (("erase one", 1), ("erase a thousand", 1000)):
            chosen = project.query(_PEOPLE.format(count))
            (project.root / "data" / "people.txt").write_text(chosen["emails"])
            command = ("erase", "email", "--from", "data/people.txt", "--reason", name)
            setup.watch.time(name, "prata", *command, cwd=project.root, env=_KEY)
            left = project.query("select count(*) as silver_rows from vendas.clientes")["silver_rows"]
            agree(name, left, chosen["silver_rows"] - chosen["people"])
