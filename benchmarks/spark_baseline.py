"""The job of baseline.py, written by hand in Spark SQL.

    python spark_baseline.py IN.csv SETTINGS_JSON

Its tables go to the catalog of those settings, in their table format.
"""

import json
import sys

from pyspark.sql import SparkSession

COLUMNS = "codigo, nome, email, cidade, status, cadastro, atualizacao, limite, pedidos, contato"

JOB = """
create schema hand;

create temporary view extract ({types}) using csv options (path '{path}', sep ';', header 'true');

create table hand.bronze as
select *, 'b1' as batch_id, localtimestamp() as ingestion_at, monotonically_increasing_id() as row_number,
       sha2(concat_ws(chr(31), {columns}), 256) as source_record_hash
from extract;

create temporary view typed as
select *, nome_cliente is not null and data_cadastro is not null and valor_limite is not null
          and quantidade_pedidos is not null as valid
from (
    select trim(codigo) as codigo_cliente, trim(nome) as nome_cliente, nullif(trim(email), 'NULL') as email,
           trim(cidade) as cidade, upper(trim(status)) as status,
           case when cadastro like '%/%' then to_date(cadastro, 'dd/MM/yyyy') else cast(cadastro as date) end
               as data_cadastro,
           to_timestamp(atualizacao, 'dd/MM/yyyy HH:mm:ss') as data_atualizacao,
           try_cast(replace(replace(limite, '.', ''), ',', '.') as decimal(12, 2)) as valor_limite,
           try_cast(pedidos as bigint) as quantidade_pedidos, contato in ('Sim', 'S') as aceita_contato,
           batch_id, ingestion_at, source_record_hash, row_number
    from hand.bronze
);

create table hand.quarantine as
select to_json(struct(*)) as record_original from hand.bronze
where row_number in (select row_number from typed where not valid);

create table hand.clientes as
select *, sha2(codigo_cliente, 256) as business_key_hash,
       sha2(concat_ws(chr(31), codigo_cliente, nome_cliente, email, cidade, status, data_cadastro,
                      data_atualizacao, valor_limite, quantidade_pedidos, aceita_contato), 256) as silver_row_hash
from (
    select *, row_number() over (partition by codigo_cliente order by data_atualizacao desc) as place
    from typed where valid
)
where place = 1
"""


def run(source: str, settings: dict[str, str]) -> dict[str, object]:
    spark = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    types = COLUMNS.replace(",", " string,") + " string"
    for statement in JOB.split(";\n"):
        spark.sql(statement.format(path=source, columns=COLUMNS, types=types))
    rows, total = spark.sql("select count(*), sum(valor_limite) from hand.clientes").collect()[0]
    rejected = spark.table("hand.quarantine").count()
    spark.stop()
    return {"silver_rows": rows, "sum_valor_limite": str(total), "quarantine_rows": rejected}


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1], json.loads(sys.argv[2]))))
