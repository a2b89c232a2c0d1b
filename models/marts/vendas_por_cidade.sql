-- An order counts for the city where its customer was on the day, which is what the SCD2 history is for.
select
    coalesce(clientes.cidade, 'Sem cadastro') as cidade,
    count(*) as pedidos,
    sum(pedidos.valor_total) as faturamento
from {{ ref('vendas__pedidos') }} as pedidos
left join {{ ref('comercial__clientes') }} as clientes
    on clientes.codigo_cliente = pedidos.codigo_cliente
    and pedidos.data_pedido >= clientes._metadata_valid_from
    and (pedidos.data_pedido < clientes._metadata_valid_to or clientes._metadata_is_current)
where pedidos.status = 'FATURADO'
group by 1
