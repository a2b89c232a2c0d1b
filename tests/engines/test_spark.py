"""One project, so that Spark starts once."""

import hmac
import itertools
import sys
import unicodedata
from datetime import date

import pytest

from prata.dbt.macros import open_macros
from prata.engines.connect import open_warehouse
from prata.generate.rules import with_spark_sql
from prata.quality.inventory import Inventory
from prata.quality.profile import EXACT_UP_TO_ROWS, _measure
from prata.support import clock
from prata.support.errors import PrataError
from prata.support.privacy_key import privacy_key
from support import user_sql
from support.copies import CLIENTS, KEY
from support.parity import ENTITIES, build_models, load_dirty_batches, state
from support.project import ScratchProject
from support.residue import holders
from support.value_reader import PT_BR

pytestmark = pytest.mark.engines
CPF = "39053344705"  # In no other table of the project.
TRACES = ("Zuleica", CPF, "zz-her-note")


@pytest.fixture(scope="module")
def twin(spark):
    return load_dirty_batches(spark)


@pytest.mark.parametrize("entity", ENTITIES)
def test_spark_holds_the_rows_hashes_reasons_and_counts_of_duckdb(spark, twin, entity):
    found = state(spark, entity)
    assert found["table"] and found["quarantine"]
    assert found == state(twin, entity)


def test_old_dates_survive(spark, twin):
    days = spark.rows("select dia from fin.cells where dia < date '1800-01-01' order by 1")
    assert days == [(date(1, 1, 1),), (date(1582, 10, 10),), (date(1753, 3, 5),)]


@pytest.mark.parametrize(
    "sql",
    [
        "select activo, controles, incidencias, veredicto, vigente from meta.veredictos order by 1",
        "select activo, control, estado, valor from meta.calidad order by 1, 2",
        "select * from control.promotion order by entity",
        "select total from main.total",
        "select \"v\", 'it''s', 'bronze.fin_erp.merged' from bronze.fin_erp.merged where id = '6'",
        "select batch_id, as_of, record_count, has_typed_cells from bronze.control.manifests order by 1",
    ],
)
def test_a_query_finds_what_it_does_on_duckdb(spark, twin, sql):
    assert spark.rows(sql) == twin.rows(sql) != []


@pytest.mark.parametrize(
    "sql", ["drop table fin.merged", "delete from fin.merged", "with a as (select 1) insert into fin.merged select 1"]
)
def test_query_only_reads(spark, twin, sql):
    assert "only reads" in spark.prata("query", sql, expect=2).text


def test_verify_passes_and_leaves_nothing_staged(spark, twin):
    spark.prata("verify", "fin.versions")
    assert not list(spark.root.glob("warehouse/spark/prata_staging*"))


@pytest.mark.parametrize("expression", user_sql.EXPRESSIONS)
def test_a_contracts_sql_gives_what_it_does_on_duckdb(spark, expression):
    with open_warehouse(spark.project) as warehouse:
        assert user_sql.on_spark(warehouse, expression) == user_sql.on_duckdb(expression)


@pytest.mark.parametrize("count", [0, 10_000])
def test_records_become_a_select_of_text(spark, count):
    with open_warehouse(spark.project) as warehouse:
        found = warehouse.query(warehouse.records_sql([{"a": "d'ação ${x}"}] * count, ["a", "b"]))
    assert (found.columns, found.rows) == (("a", "b"), [("d'ação ${x}", None)] * count)


def test_a_transform_runs_translated_or_says_why_not(spark):
    def transformed(transform):
        column = with_spark_sql({"name": "cpf", "transform": transform}, "transform")
        sql = macros.call("prata_try_transform", column=column, value_sql="'1-2'")
        return macros.fetch(f"select {sql} as result")[0]["result"]

    with open_macros(spark.project) as macros:
        assert transformed(r"replace(regexp_replace(value, '(.)-(.)', '\2\1', 'g'), '1', 'g')") == "T2g"
        assert transformed("cast(value as int)") is None
        assert transformed("nullif(value, '1-2')") == "T"
        with pytest.raises(PrataError, match="The `transform` of cpf cannot run on Spark: Spark has no slices"):
            transformed("value[1:2]")
        with pytest.raises(PrataError, match="Cannot resolve function `STRIP_ACCENTS`"):
            transformed("strip_accents(value)")
        with pytest.raises(PrataError, match="Run `prata generate`"):
            macros.call("prata_user_sql", rules={"name": "t", "delete_when": "true"}, key="delete_when")


def test_a_large_load_looks_up_what_a_small_one_reads(spark):
    texts = ["1.000", "1,5", " 7 ", "dez", "", None]
    cells = itertools.product(texts, [True, False], [1, 2])
    records = [{"n": n, "raw_0": raw, "typed_0": typed, "_origin": at} for n, (raw, typed, at) in enumerate(cells)]
    types = {"n": "integer", "raw_0": "string", "typed_0": "boolean", "_origin": "integer"}
    evidence = "(select 2L as _origin, 'open' as convention_0)"
    with open_macros(spark.project) as macros:
        rows = f"({macros.call('prata_records', records=records, types=types)})"
        given = {"columns": [{"name": "x", "type": "double", "required": True}], "rows": rows, "evidence": evidence}
        lookups = macros.call("prata_stage_lookups", name="large", reading=PT_BR, records=10**7, **given)
        small, large = (
            macros.fetch(macros.call("prata_values_sql", reading=reading, keep=["n"], **given) + " order by n")
            for reading in (PT_BR, PT_BR | {"lookups": lookups})
        )
    assert lookups
    assert large == small
    assert [row["error_0"] or row["value_0"] for row in large[:4]] == [1, 1, 1000, "ambiguous_value"]
    assert large[-1]["error_0"] == "missing_required"


def test_rows_that_share_only_their_number_are_not_joined(spark):
    records = "(select * from values (1, 0L), (0, shiftleft(1L, 36)) as t (_origin, _metadata_row_number))"
    values = "(select * from values ('x', null), (null, 'x') as t (a, b))"
    with open_macros(spark.project) as macros:
        conditions = {
            records: macros.call("prata_same_record", left="l", right="r"),
            values: macros.call("prata_same_values", left="l", right="r", names={"a": "a", "b": "b"}),
        }
        for rows, condition in conditions.items():
            assert macros.fetch(f"select count(*) as n from {rows} as l join {rows} as r on {condition}") == [{"n": 2}]


@pytest.mark.parametrize(("place", "text"), [(1, "0"), (3, "/0"), (-3, ",")])
def test_text_is_found_at_the_place_where_duckdb_finds_it(spark, twin, place, text):
    texts = ["", ",", ",5", ",50", "1,5", "1,50", "é,€é", "0", "/0", "é1/0", "01/02", "1/02"]
    found = []
    for project in (spark, twin):
        with open_macros(project.project) as macros:
            rows = macros.call("prata_records", records=[{"t": each} for each in texts], types={"t": "string"})
            condition = macros.call("prata_has_at", sql="t", place=place, text=text)
            found.append({row["t"] for row in macros.fetch(f"select t from ({rows}) as texts where {condition}")})
    assert found[0] == found[1] != set()


def test_a_large_table_is_profiled_as_on_duckdb(spark, twin):
    found, estimates, now = [], [], clock.now()
    for project in (spark.project, twin.project):
        with open_warehouse(project) as warehouse:
            rows = _measure(warehouse, Inventory(project, warehouse, ()), "fin.merged", EXACT_UP_TO_ROWS + 1, now)
        assert all(row["distintos_aproximados"] for row in rows)
        estimates.append([row.pop("distintos") for row in rows])
        found.append([row | {"tipo": None} for row in rows])
    assert found[0] == found[1]
    assert estimates[0] == pytest.approx(estimates[1], abs=1)
    assert found[0][0]["minimo"] < found[0][0]["maximo"]


def test_nfc_is_pythons(spark, twin):
    letters = (chr(code) for code in itertools.chain(range(0xC0, 0x3100), range(0xAC00, 0xD7A4, 37)))
    forms = {form for letter in letters for form in (letter, unicodedata.normalize("NFD", letter))}
    wanted = {form: composed for form in forms if (composed := unicodedata.normalize("NFC", form)) != form}
    wanted = {form: composed for form, composed in wanted.items() if len(composed) == 1 and not composed.isspace()}
    with open_macros(spark.project) as macros:
        text = macros.call("prata_literal", text=" ".join(wanted))
        ((composed,),) = (row.values() for row in macros.fetch(f"select {macros.call('prata_nfc', sql=text)} as t"))
    assert len(wanted) > 1000
    assert dict(zip(wanted, composed.split(" "), strict=True)) == wanted


def test_a_small_batch_rewrites_no_file_and_an_erasure_leaves_no_byte(spark, monkeypatch):
    monkeypatch.setenv(*next(iter(KEY.items())))
    masks = {"cpf": {"subject": "cpf", "mask": "***.###.###-**"}, "nota": {"mask": "hash"}}
    spark.contract({"clients": CLIENTS | {"checks": [], "columns": CLIENTS["columns"] | masks}}, "Crm_Erp")
    header, others = "id;cpf;nome;nota;n", [f"{n};11144477735;Rui;é;1" for n in range(2, 101)]
    spark.deliver("clients", header, f"1;{CPF};Zuleica;zz-her-note;1", f"1;{CPF};Zuleica;;x", *others)
    spark.prata("run", "crm")
    spark.deliver("clients", header, "2;11144477735;Rui;é;2")
    spark.prata("ingest", "crm")
    build_models(spark, "crm__clients")
    summary = spark.value("select summary from crm.clients.snapshots order by committed_at desc limit 1")
    written = {name: summary.get(name) for name in ("added-records", "added-position-deletes", "deleted-data-files")}
    assert written == {"added-records": "1", "added-position-deletes": "1", "deleted-data-files": None}

    assert {name.rpartition(".")[2] for name in holders(spark.root, *TRACES)} >= {"parquet", "avro"}
    spark.prata("erase", "cpf", CPF, "--reason", "asked")
    assert holders(spark.root, *TRACES) == []
    hashed = hmac.new(privacy_key("mask", ""), "é".encode(), "sha256").hexdigest()
    served = spark.rows("select cpf, nota, count(*), sum(n) from serving.crm__clients group by 1, 2")
    assert served == [("***.444.777-**", hashed, 99, 100)]


@pytest.mark.parametrize(
    ("env", "words"),
    [({"PRATA_SPARK_JARS": "gone.jar"}, "PRATA_SPARK_JARS lists gone.jar"), ({"JAVA_HOME": "nowhere"}, "Java 17")],
)
def test_what_spark_lacks_is_named(tmp_path, env, words):
    project = ScratchProject.init(tmp_path, env={"PRATA_TARGET": "spark"} | env)
    assert words in project.prata("query", "select 1", expect=2).text


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    project = ScratchProject.init(tmp_path, env={"PRATA_TARGET": "spark"})
    assert "prata[spark]" in project.prata("query", "select 1", expect=2).text


def test_a_jar_that_maven_cannot_give_leads_to_the_setting(tmp_path):
    project = ScratchProject.init(tmp_path, env={"PRATA_TARGET": "spark", "PRATA_SPARK_JARS": ""})
    only_an_empty_folder = project.write(
        "ivy.xml",
        f"""
        <ivysettings>
          <settings defaultResolver="empty"/>
          <caches defaultCacheDir="{tmp_path}/ivy"/>
          <resolvers><ibiblio name="empty" m2compatible="true" root="{tmp_path.as_uri()}/maven"/></resolvers>
        </ivysettings>
        """,
    )
    setting = f"spark.jars.ivy: {tmp_path}/ivy\n        spark.jars.ivySettings: {only_an_empty_folder}\n        "
    project.write("profiles.yml", project.read("profiles.yml").replace("spark.master:", f"{setting}spark.master:"))
    assert "set PRATA_SPARK_JARS" in project.command("prata", "query", "select 1", expect=2).text
