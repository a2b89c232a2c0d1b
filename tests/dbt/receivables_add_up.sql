-- Joining to the customers' history must neither drop nor repeat an instalment.
select mart.total as in_mart, silver.total as in_silver
from (select sum(valor_em_aberto) as total from {{ ref('contas_a_receber') }}) as mart
cross join (select sum(valor) as total from {{ ref('financeiro__titulos') }} where pagamento is null) as silver
where mart.total is distinct from silver.total
