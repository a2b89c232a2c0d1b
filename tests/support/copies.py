"""A project in which one person has a copy wherever a purge must look."""

from support.lake import PII
from support.project import ScratchProject

CPF = "52998224725"
TRACES = ("Zuleica", CPF, "zz-her-note", "zz-her-order")
KEY = {"PRATA_PRIVACY_KEY": "a-key-for-these-tests-only"}
CLIENTS = {
    "primary_key": ["id"],
    "serve": True,
    "data_types": {"id": "string", "cpf": "string", "nome": "string", "nota": "string", "n": "integer"},
    "columns": {"cpf": {"subject": "cpf", "mask": "show"}, "nome": {"tags": PII, "mask": "show"}},
    "checks": ["min(n) > 0", "max(n) > 0", "avg(n) > 0", "change for max(n) < 1000"],
}
_SALES = {
    "primary_key": ["id"],
    "serve": True,
    "data_types": {"id": "string", "cpf": "string", "n": "integer"},
    "columns": {"cpf": {"subject": "cpf", "mask": "hash"}},
    "checks": ["min(n) > 0"],
}
_REF = "{{ ref('fin__clients') }}"
_NEW_ONES = f"from {_REF} {{% if is_incremental() %}} where id not in (select id from {{{{ this }}}}) {{% endif %}}"
_FILES = {
    "models/marts/growing.sql": "{{ config(materialized='incremental') }} select * " + _NEW_ONES,
    "models/marts/later.sql": "{{ config(materialized='table') }} select nome from {{ ref('growing') }}",
    "models/marts/pinned.sql": "{{ config(materialized='incremental', full_refresh=false) }} select id " + _NEW_ONES,
    "models/marts/unrelated.sql": "{{ config(materialized='incremental') }} select 1 as n",
    "models/marts/compiled.sql": "select '{{ run_query('select max(nome) from fin.clients')[0][0] if execute }}'"
    f" as nome from {_REF}",
    "tests/listed.sql": "{{ config(store_failures=true, fail_calc='0 * count(*)') }} select nome from " + _REF,
    "tests/fails_at_last.sql": "select 1 from {{ ref('growing') }} where n < 0",
    "snapshots/past.sql": "{% snapshot past %}{{ config(unique_key='id', strategy='check', check_cols=['nome']) }}"
    f" select * from {_REF} {{% endsnapshot %}}",
}


def copy_a_person(root, target):
    """Her records are served; then an entity is renamed, and rows that fail a check close every gate."""
    project = ScratchProject.init(root, env=KEY | {"PRATA_TARGET": target})
    destination = f"targets: {{{target}: {{serve_to: [{{url: lake, format: parquet}}]}}}}\n"
    project.write("prata.yml", project.read("prata.yml") + destination)
    entities = {"clients": CLIENTS, "sales": _SALES | {"on_erase": "blank"}}
    project.contract(entities | {"orders": _SALES})
    for name, text in _FILES.items():
        project.write(name, text)
    others = [f"{n};11144477735;Rui;a;1" for n in range(2, 22)]  # Too many for DuckLake to keep in its catalog.
    project.deliver("clients", "id;cpf;nome;nota;n", f"1;{CPF};Zuleica;zz-her-note;777", *others)
    project.deliver("sales", "id;cpf;n", f"1;{CPF};5", "2;11144477735;6")
    project.deliver("orders", "id;cpf;n", f"zz-her-order;{CPF};5", "2;11144477735;6")
    project.prata("run")
    project.prata("report")
    project.contract(entities | {"requests": _SALES | {"renamed_from": "orders", "path": "data/orders/*"}})
    project.deliver("clients", "id;cpf;nome;nota;n", "99;39053344705;Eva;b;-1")
    for entity in ("sales", "orders"):
        project.deliver(entity, "id;cpf;n", "99;39053344705;-1")
    project.prata("run", expect=1)
    project.tamper("create table main.by_hand as select 1 as n")
    return project
