"""The benchmark's input: a dirty customer extract as a Brazilian ERP writes it.

Deterministic. A tenth of the rows repeat an earlier key with a newer update time, and one row in a hundred
is invalid. With `first`, it writes a later batch in which half of the rows update keys from before it.
"""

from pathlib import Path

import duckdb

ROWS = """
select
    lpad((case when i % {repeat_every} = 1 then i * 2654435761 % 4294967291 % {known_keys} else i end)::varchar, 9, '0')
        as "Código Cliente",
    case when i % 400 = 7 then null else
        ['Ana', 'João', ' José', 'Márcia', 'Luís', 'Inês', 'Caio'][1 + i % 7] || ' '
        || ['Araújo', 'Gonçalves', 'Silva ', 'Souza', 'Lima'][1 + i // 7 % 5] end as "Nome do Cliente",
    case when i % 29 = 0 then 'NULL' else 'cliente' || i || '@example.com' end as "Email",
    ['São Paulo', 'Belém', 'Recife', 'Maceió', 'Curitiba', 'Goiânia'][1 + i % 6] as "Cidade",
    ['  ATIVO ', 'ativo', 'Ativo', 'INATIVO', 'inativo'][1 + i // 3 % 5] as "Status",
    case when i % 400 = 107 then '31/02/2020'
         when i % 13 = 0 then strftime(date '2015-01-01' + (i % 3650)::int, '%Y-%m-%d 00:00:00')
         else strftime(date '2015-01-01' + (i % 3650)::int, '%d/%m/%Y') end as "Data de Cadastro",
    strftime(timestamp '2025-01-01' + to_seconds(i), '%d/%m/%Y %H:%M:%S') as "Data de Atualização",
    case when i % 400 = 207 then 'a definir' else
        replace(format('{{:,}}', i * 104729 % 900000), ',', '.') || ',' || lpad((i % 100)::varchar, 2, '0') end
        as "Valor Limite",
    case when i % 400 = 307 then 'dez' else (i % 997)::varchar end as "Quantidade de Pedidos",
    ['Sim', 'Não', 'S', 'N'][1 + i % 4] as "Aceita Contato"
from range({first}, {first} + {rows}) as t(i)
"""


def select(rows: int, first: int = 0) -> str:
    return ROWS.format(rows=rows, first=first, repeat_every=2 if first else 10, known_keys=first or "i")


def write(out: Path, rows: int, first: int = 0, copies: int = 1) -> None:
    """With `copies`, each column stands that many times: `Email`, `Email 2`, and so on."""
    repeats = "".join(f", columns('(.*)') as '\\1 {n}'" for n in range(2, copies + 1))
    duckdb.execute(f"copy (select *{repeats} from ({select(rows, first)})) to '{out}' (delimiter ';', header)")


def split(source: Path, folder: Path, files: int) -> None:
    header, *lines = source.read_bytes().splitlines(keepends=True)
    size = -(-len(lines) // files)
    folder.mkdir()
    for n in range(files):
        (folder / f"{n:04}.csv").write_bytes(header + b"".join(lines[n * size : (n + 1) * size]))
