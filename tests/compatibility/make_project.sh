#!/bin/sh
# Makes a project in ./loja with the `prata` on the PATH, and packs it as the archive named by the argument. See README.md.
set -eu
archive=$(realpath "$1")
export DO_NOT_TRACK=1 TZ=UTC PRATA_NOW=2026-03-02T09:00:00

deliver() {  # FILE LINE...
    file=data/$1
    shift
    mkdir -p "$(dirname "$file")"
    printf '%s\n' "$@" > "$file"
    touch -d "$PRATA_NOW 1 hour ago" "$file"
}
held() { "$@" || [ $? = 1 ]; }  # Status 1: a batch is held.
value() { prata query --format csv "$1" | tail -n 1 | tr -d '\r'; }
batch_of() { value "select batch_id from control.batches where kind = 'data' and source_file = 'data/$1'"; }

prata init loja --locale pt_BR
cd loja
cat > contracts/Com_Crm.yml <<'END'
config:
  template_version: "2.0"
  source_type: file
  source_system: {name: CRM}
  tags: {governance.data_owner: Comercial}
entities:
  - name: filiais
    path: data/filiais/*.csv
    file: {as_of_format: "%Y-%m-%d"}
    load_type: full
    write_strategy: scd2
    primary_key: [codigo]
    data_types: {codigo: string, cidade: string}
  - name: precos
    path: data/precos/*.csv
    write_strategy: scd2
    primary_key: [sku]
    data_types: {sku: string, preco: "decimal(10,2)", op: string, alterado: timestamp}
    deduplication: {order_by: [alterado desc]}
    delete_when: op = 'D'
  - name: vendas
    path: data/vendas/*.csv
    file: {as_of_format: "%Y-%m-%d"}
    write_strategy: append
    data_types: {sku: string, quantidade: integer}
END
cat > contracts/Fin_Erp.yml <<'END'
config:
  template_version: "2.0"
  source_type: file
  source_system: {name: ERP}
  tags: {governance.data_owner: Financeiro}
entities:
  - name: titulos
    path: data/titulos/*.csv
    primary_key: [id]
    data_types: {id: integer, valor: "decimal(12,2)", vencimento: date}
    checks:
      - missing_count(vencimento) = 0
  - name: tarifas
    path: data/tarifas/*.csv
    write_strategy: append
    data_types: {conta: string, valor: "decimal(12,2)"}
END

deliver filiais/2026-01-01.csv 'codigo;cidade' '001;Niterói' '002;Belém' '003;Recife'
deliver filiais/2026-02-01.csv 'codigo;cidade' '001;Maricá' '002;Belém' '003;Recife'
deliver precos/001.csv 'sku;preco;op;alterado' 'A;10,00;U;2026-01-01 08:00:00' 'A;10,00;U;2026-01-20 08:00:00' \
    'B;5,50;U;2026-01-01 08:00:00'
deliver vendas/2026-03-01.csv 'sku;quantidade' 'A;1' 'B;dois' 'A;3'
deliver titulos/001.csv 'id;valor;vencimento' '1;1.234,50;25/12/2026' '2;vinte;10/07/2026' '3;30,00;31/02/2026' \
    '4;40,00;15/04/2026' '4;40,00;15/04/2026' '5;50,00;15/05/2026' '6;sessenta;15/06/2026'
deliver titulos/002.csv 'id;valor;vencimento' '7;70,00;15/07/2026' '8;oitenta;15/08/2026' '9;noventa;15/09/2026'
deliver titulos/003.csv 'id;valor;vencimento' '1;0,01;25/12/2026' '99;99,00;25/12/2026'
deliver tarifas/001.csv 'conta;valor' 'corrente;12,90' 'corrente;12,90' 'poupança;0,50'
held prata run

PRATA_NOW=2026-03-03T09:00:00
prata reprocess fin.titulos --batch "$(batch_of titulos/002.csv)" --accept --reason "the valid record is needed" --request-only
prata quarantine export fin.titulos --out ../fix.csv
sed -i 's/vinte/20.50/' ../fix.csv
prata reprocess fin.titulos --quarantine ../fix.csv --reason "checked with the bank" --request-only
prata quarantine discard fin.titulos --reason "no such day" --request-only \
    --id "$(value "select quarantine_id from quarantine.records where regra_violada = 'invalid_date'")"
prata quarantine discard fin.titulos --batch "$(batch_of titulos/003.csv)" --reason "a test file" --request-only
deliver filiais/2026-02-01.csv 'codigo;cidade' '001;Petrópolis' '002;Belém' '003;Recife'
deliver precos/002.csv 'sku;preco;op;alterado' 'A;12,00;U;2026-02-01 08:00:00' 'B;;D;2026-02-01 08:00:00'
deliver vendas/2026-03-01.csv 'sku;quantidade' 'A;1' 'B;2' 'A;3'
prata run

PRATA_NOW=2026-03-04T09:00:00
deliver filiais/2026-03-01.csv 'codigo;cidade' '001;Petrópolis' '002;Belém'
deliver vendas/2026-03-03.csv 'sku;quantidade' 'A;4'
deliver tarifas/002.csv 'conta;valor;agencia' 'corrente;13,90;0001'
held prata run
prata verify

tar --create --xz --file "$archive" --format pax --pax-option delete=atime,delete=ctime --sort name \
    --owner 0 --group 0 --numeric-owner --exclude ./target --exclude ./logs --exclude ./.user.yml .
