-- Not built while either entity is not ready in control.promotion.
select
    clientes.uf,
    titulos.vencimento,
    count(*) as titulos,
    sum(titulos.valor) as valor_em_aberto
from {{ prata_require_promotion(ref('financeiro__titulos')) }} as titulos
left join {{ prata_require_promotion(ref('comercial__clientes')) }} as clientes
    on clientes.codigo_cliente = titulos.codigo_cliente and clientes._metadata_is_current
where titulos.pagamento is null
group by clientes.uf, titulos.vencimento
