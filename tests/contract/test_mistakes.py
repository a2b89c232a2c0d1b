"""Each mistake is reported at its line, with its fix."""

import random

import pytest

from prata.contract.document import MAX_BYTES
from prata.project import open_project
from prata.support.errors import UsageError
from support.contract_texts import EVERY_KEY, FIRST_LINE, HEAD, MAIN, RELATIONAL, parse, with_keys

TYPES = "data_types: {id: string, n: integer, dia: date, ok: boolean}"
PARTIAL = f"{TYPES}\nprimary_key: [id]\npartial_updates: true"


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ("primary_keys: [id]\nwrite_strategy: merge", "Did you mean `primary_key`"),
        ("schema: outro", "come from the file's name"),
        ("delimiter: ';'", "belongs under `file`"),
        ("order_by: [dia desc]", "belongs under `deduplication`"),
        ("path: again", "given twice, first on line 7"),
        ("write_strategy: scd_2\nprimary_key: [id]", "Did you mean `scd2`"),
        ("on_invalid_record: drop", "one of quarantine, fail"),
        ("max_reject_percent: 5%", "a number from 0 to 100"),
        ("min_quality_score: 101", "a number from 0 to 100"),
        ("serve: sim", "true or false"),
        ("primary_key: [{a: b}]", "each item of `primary_key`"),
        ("primary_key: a, b", "as a list"),
        ("primary_key: [id, id]", "twice"),
        ("primary_key: [ID]", "differ only by case"),
        ("primary_key: [Código do Cliente]", "Write `codigo_cliente`"),
        ("required_columns: [_metadata_as_of]", "is prata's own"),
        ("required_columns: [_x]", "not `_` first"),
        ("tags: {a.b: [c]}", "`a.b` must be a single value"),
        ("locale: pt_XX", "not a locale"),
        ("timezone: Sao Paulo", "Did you mean `America/Sao_Paulo`"),
        ("timezone: ../../etc", "not a time zone"),
        ("query: select 1", "is for `source_type: relational`"),
        ("file: {encoding: ansii}", "not an encoding"),
        ("file: {encoding: hex}", "not an encoding"),
        ("file: {header_line: 0}", "from 1 up"),
        ("file: {delimiter: ';;'}", "one character"),
        ("file: {as_of_format: yyyy-MM-dd}", "has no year"),
        ("write_strategy: scd2", "needs a key"),
        ("write_strategy: replace_partition", "needs `partition_by`"),
        ("partition_by: [dias]\nwrite_strategy: replace_partition", "Did you mean `dia`"),
        ("track_columns: [n]\nprimary_key: [id]", "is for `scd2`"),
        ("delete_when: n = 0", "needs a key"),
        ("partial_updates: true", "is for `merge` and `scd2`"),
        ("partial_updates: true\nprimary_key: [id]\nload_type: full", "a snapshot has whole rows"),
        ("required_columns: [id, n]\nprimary_key: [id]\npartial_updates: true", "may leave `n` out"),
        ("file: {format: debezium, records: payload}", "does not go with `format: debezium`"),
        ("delete_when: op = 'n'\nprimary_key: [id]", "names no column"),
        ("delete_when: n = 0) or (true\nprimary_key: [id]", "no partner"),
        ("deduplication: {order_by: [n desc]}\nprimary_key: [id]\nwrite_strategy: scd2", "descending date"),
        ("deduplication: {order_by: [dia asc]}\nprimary_key: [id]\nwrite_strategy: scd2", "Write `dia desc`"),
        ("deduplication: {order_by: [dia desc nulls first]}", "not an ordering"),
        ("deduplication: {order_by: [_metadata_ingested_at desc]}", "Did you mean `_metadata_ingestion_at`"),
        ("columns: {idd: {case: upper}}", "Did you mean `id`"),
        ("columns: {id: {type: string}}", "under `data_types`"),
        ("columns: {id: {case: upper, valid_values: [Ativo]}}", "Write `ATIVO`"),
        ("columns: {id: {format: '%Y'}}", "for dates and timestamps"),
        ("columns: {dia: {format: '%Y-%U'}}", "`%U` is not a directive"),
        ("columns: {dia: {format: '%d/%M/%Y'}}", "The month is %m"),
        ("columns: {dia: {min: 31/01/2026}}", "like 2026-01-31"),
        ("columns: {n: {valid_values: [1.5]}}", "not a value of type integer"),
        ("columns: {n: {min: 10, max: 9}}", "is over `max`"),
        ("columns: {ok: {min: false}}", "values with an order"),
        ("columns: {id: {pattern: '(a'}}", "not a regular expression"),
        ("columns: {id: {pattern: 'a(?=b)'}}", "lookaround"),
        (r"columns: {id: {pattern: '(a)\1'}}", "backreferences"),
        (r'columns: {id: {pattern: "\d+"}}', "single quotes"),
        ("columns: {id: {transform: 'value; select 1'}}", "one SQL expression"),
        ("columns: {id: {references: fin.tt.id}}", "Did you mean `fin.t`"),
        ("columns: {id: {references: fin.t.idd}}", "has no column `idd`"),
        ("columns: {id: {references: t.id}}", "domain.entity.column"),
        ("freshness: {max_age: 2 dias}", "like 90s"),
        ("freshness: {column: n, max_age: 2d}", "needs a date"),
        ("freshness: {column: dia}", "`max_age` is missing"),
        ("description: {{ x }}", "Quote the value"),
        ("description: !!python/name:os.getcwd", "Quote it"),
        ("description: a: b", "not valid YAML"),
        ("description: a\x00", "control character"),
    ],
)
def test_one_mistake_is_one_error(keys, says):
    contracts = parse(with_keys(f"{TYPES}\n{keys}"))
    (error,) = contracts.errors
    assert says in error.message
    assert (error.place.file, error.place.line, contracts.entities) == (MAIN, FIRST_LINE + 1, ())


@pytest.mark.parametrize("pattern", [r"\p{Lu}+\z", r"(?i)[(?=]\++", r"\\1(?:a|b){2,3}", r"[+*]+"])
def test_patterns_that_every_engine_runs(pattern):
    assert not parse(with_keys(f"{TYPES}\ncolumns: {{id: {{pattern: '{pattern}'}}}}")).problems


@pytest.mark.parametrize(
    ("written", "says"),
    [("varchar(20)", "`string`"), ("INT", "`integer`"), ("numeric(10,2)", "`decimal(10,2)`"), ("decimal(40,2)", "38")],
)
def test_types_from_other_languages(written, says):
    (error,) = parse(with_keys(f"data_types:\n  v: {written}\ncolumns: {{v: {{min: 0}}}}")).errors
    assert says in error.message


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        (f"{TYPES}\nprimary_key: [id]\ndeduplication: {{order_by: [dia]}}", "alone is ascending"),
        (f"{TYPES}\ndeduplication: {{order_by: [dia desc]}}", "`deduplication` does nothing"),
        ("data_types: {codigo_cliente: integer}\nprimary_key: [codigo_clinte]", "Did you mean `codigo_cliente`"),
        (f"{TYPES}\nload_type: full", "each snapshot is added to the earlier ones"),
        ("checks: [row_count > 0]", "stops at Bronze"),
        (f"{TYPES}\nprimary_key: [id]\nfile: {{format: debezium}}", "deleted keys stay"),
        (
            f"{TYPES}\nprimary_key: [id]\nfile: {{format: debezium}}\ndelete_when: ok\n"
            "deduplication: {order_by: [dia desc]}",
            "may lose to the row that it deletes",
        ),
        (f"{PARTIAL}\nrules: [{{name: r, expect: ok or n > 0}}]", "may break it unnoticed"),
        (f"{PARTIAL}\nrules: [{{name: r, expect: n > 0, on_fail: warn}}]", "a row that inherits `n`"),
    ],
)
def test_warnings_leave_the_entity_in(keys, says):
    contracts = parse(with_keys(keys))
    (warning,) = contracts.problems
    assert says in warning.message
    assert len(contracts.entities) == 1


@pytest.mark.parametrize(
    "keys",
    [
        "rules: [{name: r, expect: n > 0}]",
        "rules: [{name: r, expect: length(id) > 0, on_fail: warn}]",
        "rules: [{name: r, expect: sum(n) > count(id), on_fail: hold}]",
        "rules: [{name: r, expect: ok or n > 0}]\nchecks: [{failed rows: {name: r, fail condition: not ok and n < 1}}]",
    ],
)
def test_rules_that_inheritance_cannot_get_past_have_no_warning(keys):
    assert not parse(with_keys(f"{PARTIAL}\n{keys}")).problems


def test_both_layers_report_at_once_and_spare_the_other_entities():
    text = with_keys(f"{TYPES}\nserve: talvez\nwrite_strategy: scd2") + "  - {name: u}\n  - {name: v, path: x}\n"
    contracts = parse({MAIN: text, "contracts/Rh_Erp.yml": HEAD.replace("source_type", "source_tipe")})
    assert [str(error.place) for error in contracts.errors] == [
        *(f"{MAIN}:{n}" for n in (9, 10, 11)),
        "contracts/Rh_Erp.yml:3",
    ]
    assert [entity.id for entity in contracts.entities] == ["fin.v"]


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"contracts/fin.yml": HEAD}, "<Domain>_<Source>"),
        ({"contracts/Control_Erp.yml": HEAD}, "another domain"),
        ({"contracts/SilverTecnica_Erp.yml": HEAD}, "another domain"),
        ({MAIN: HEAD, "contracts/Fin_Crm.yml": HEAD}, f"Fin_Crm.yml:6 and {MAIN}:6 would both write `fin.t`"),
        ({"contracts/Fin_ErpBr.yml": HEAD, "contracts/Fin_Erp_BR.yml": HEAD}, "both write `bronze.fin_erp_br.t`"),
        ({MAIN: with_keys("primary_key: [id]").replace("2.0", "1.0")}, "Template 1.0 lacks it"),
        ({MAIN: HEAD.replace("2.0", "3.0")}, "one of 1.0, 2.0"),
        ({MAIN: HEAD + "    tags:\n\tdescription: x\n"}, "indented with a tab"),
        ({MAIN: HEAD.replace("source_type: ", "source_type:\xa0")}, "Line 3 has a no-break space"),
        ({MAIN: f"```yaml\n{HEAD}```"}, "Markdown"),
        ({MAIN: HEAD + "---\n" + HEAD}, "second YAML document"),
        ({MAIN: "- a\n"}, "`key: value`"),
        ({MAIN: with_keys("write_strategy: append")}, "declares none"),
        ({MAIN: HEAD, "contracts/Fin_Erp/t.yml": "domain: rh"}, "the file's place says `fin`"),
        ({MAIN: HEAD, "contracts/Fin_Erp/t.yml": "target_layer: gold"}, "silver_tecnica"),
        ({MAIN: HEAD, "contracts/Fin_Erp/tt.yml": TYPES}, "Did you mean `t`"),
        ({MAIN: HEAD, "contracts/Fin_Erb/t.yml": TYPES}, "Did you mean `Fin_Erp`"),
        ({MAIN: with_keys(TYPES), "contracts/Fin_Erp/t.yml": TYPES}, f"also set at {MAIN}:8"),
        ({MAIN: RELATIONAL.replace("cursor_column: dia", "cursor_column: dias")}, "Did you mean `dia`"),
        ({MAIN: RELATIONAL.replace("cursor_lookback: 2d", "load_type: full")}, "as deleted"),
        ({MAIN: RELATIONAL.replace("cursor_column: id, ", "")}, "needs `cursor_column`"),
    ],
)
def test_mistakes_of_files(files, says):
    (error,) = parse(files).errors
    assert says in error.message


@pytest.mark.parametrize(
    "system",
    [
        "{url: 'postgresql://etl:s3gredo@db/erp'}",
        "{url: 'postgresql://etl:s3gredo/ #@x@db/erp'}",
        "{url: 'mysql://db/erp?user=etl&password=s3gredo'}",
        "{url: 'mssql+pyodbc:///?odbc_connect=UID%3Detl%3BPWD%3Ds3gredo'}",
        "{dsn: 'Server=db;Password=s3gredo;'}",
        "{conta: {Senha: s3gredo}}",
        "{aws_secret_access_key: s3gredo}",
        "postgresql://etl:s3gredo@db/erp",
        "{postgresql://etl:s3gredo@db/erp}",
    ],
)
def test_a_password_is_an_error_that_does_not_repeat_it(system):
    problems = parse(HEAD.replace("{name: Erp}", system)).problems
    assert any("a password is written here" in problem.message and problem.place.line == 4 for problem in problems)
    assert "s3gredo" not in str(problems)


def test_what_only_looks_like_a_password():
    system = "{url: 'postgresql://db:5432/erp?user=a@b', password: '${SENHA}', token_url: 'https://a/b'}"
    assert not parse(with_keys("data_types: {senha: string}").replace("{name: Erp}", system)).problems


def test_limits():
    laughs = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    for text, says in (
        (laughs, "aliases expanded"),
        ("a: &a [*a]", "names no anchor"),
        ("a: " + "[" * 50 + "]" * 50, "levels deep"),
        ("a: " + "[" * 100_000, "nest"),
        ("#" * (MAX_BYTES + 1), "over 5 MB"),
    ):
        (error,) = parse(text).errors
        assert says in error.message


def test_no_damage_to_a_contract_raises():
    chance = random.Random(7)
    scraps = [
        "",
        "[]",
        "{}",
        "[[a]]",
        "{a: b}",
        "{a.b: {c: d}}",
        "''",
        "x",
        "~",
        "[~]",
        "-1",
        "a: b",
        "'a: b. c'",
        "*x",
    ]
    for _ in range(400):
        lines = chance.choice([EVERY_KEY, EVERY_KEY, RELATIONAL]).split("\n")
        for n in chance.sample(range(len(lines)), 2):
            parts = lines[n].split(": ")
            cut, scrap = chance.randrange(len(parts)), chance.choice(scraps)
            closing = "}" * (": ".join(parts[:cut]).count("{") - ": ".join(parts[:cut]).count("}"))
            lines[n] = ": ".join([*parts[:cut], scrap + closing]) if cut else lines[n].replace(":", f"{scrap}:", 1)
        contracts = parse("\n".join(lines))
        assert contracts.entities or contracts.errors


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("format_version: 2\nnovo: 1", "Upgrade prata"),
        ("# locale\nlocal: pt_BR", "prata.yml:2: unknown setting `local`. Did you mean `locale`"),
        ("memory_limit: 4", "a size like 2GB"),
        ("threads: 0", "whole number"),
        ("max_age: 1 day", "like 24h"),
        ("targets: [dev]", "for each target"),
        ("targets:\n  dev: /srv", "prata.yml:2: under `dev`"),
        ("targets:\n  a: {bronze_read_only: true}\n  b: {bronze_read_only: 1}", "prata.yml:3: `bronze_read_only`"),
    ],
)
def test_mistakes_in_the_project_settings(tmp_path, settings, says):
    (tmp_path / "prata.yml").write_text(settings)
    with pytest.raises(UsageError, match=says):
        open_project(tmp_path)


def test_the_projects_defaults_are_checked():
    errors = parse(HEAD, locale="brasil", timezone="BRT").errors
    assert [error.place.file for error in errors] == ["prata.yml", "prata.yml"]


@pytest.mark.parametrize("keys", ["write_strategy: overwrite", "write_strategy: replace_partition, partition_by: dia"])
def test_a_cursor_that_feeds_a_replacing_strategy_is_warned_of(keys):
    head = RELATIONAL.partition("entities:")[0]
    (warning,) = parse(f"{head}entities: [{{name: t, query: q, cursor_column: dia, {TYPES}, {keys}}}]").problems
    assert (warning.severity, "only new rows" in warning.message) == ("warning", True)
