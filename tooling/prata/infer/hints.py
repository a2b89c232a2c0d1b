"""What a column's name suggests. Hints only choose between drafts that all load the data."""

import re
from collections.abc import Callable

MONTH = (
    "jan(?:eiro|uary)?|ene(?:ro)?|fev(?:ereiro)?|feb(?:rero|ruary)?|mar(?:co|zo|ch)?|abr(?:il)?|apr(?:il)?|mai(?:o)?"
    "|mayo?|jun(?:ho|io|e)?|jul(?:ho|io|y)?|ago(?:sto)?|aug(?:ust)?|set(?:embro|iembre)?|sep(?:t|tiembre|tember)?"
    "|out(?:ubro)?|oct(?:ubre|ober)?|nov(?:embro|iembre|ember)?|dez(?:embro)?|dic(?:iembre)?|dec(?:ember)?"
)
_UPDATE = "(?:atualiz|actualiz|updat|modif|alterad|alterac|changed)[a-z]*"
_OF_A_TIME = "data|date|dt|dh|fecha|hora|time|datetime|timestamp|ts|at|on|em|en|el|last|ult|ultim[ao]|row|registro|utc"


def words(alternatives: str) -> Callable[[str], bool]:
    pattern = re.compile(rf"(?:^|_)(?:{alternatives})\d*(?:_|$)")
    return lambda name: pattern.search(name) is not None


def times_the_row(name: str) -> bool:
    """`atualizado_em` does. `senha_alterada_em` times one field."""
    return re.fullmatch(rf"(?:(?:{_OF_A_TIME})_)*{_UPDATE}(?:_(?:{_OF_A_TIME}))*", name) is not None


names_a_key = words("id|cod|codigo|code|cd|key|chave|clave|pk|uuid|sku|matricula|cpf|cnpj|ispb|symbol")
names_a_line = words("seq|sequencia|secuencia|sequence|item|linha|linea|line|renglon|parcela|cuota|serie")
names_a_dimension = words(
    "empresa|company|filial|sucursal|branch|loja|tienda|store|deposito|almacen|warehouse|produto|producto|product"
    "|cliente|customer|fornecedor|proveedor|supplier|vendedor|pedido|order|nota|factura|invoice|conta|cuenta|account"
    "|numero|number|num|nro|nr|ano|anio|year|mes|month|dia|day|hora|hour|periodo|period|competencia|semana|week"
    "|uf|estado|state|regiao|region|pais|country|municipio|cidade|ciudad|city|canal|channel|turno"
)
names_an_amount = words(
    "valor|vl|vlr|preco|precio|price|custo|costo|cost|importe|monto|amount|saldo|balance|desconto|descuento|discount"
    "|frete|flete|salario|sueldo|salary|peso|weight|taxa|tasa|rate|aliquota"
)
names_a_count = words("qtd|qtde|qt|qty|quantidade|cantidad|quantity|total|estoque|stock|idade|edad|age")
names_a_code = words("cpf|cnpj|cep|zip|postal|rg|dni|cuit|cuil|nif|ean|gtin|ncm|isbn|ddd")
names_a_date = words("data|date|dt|dia|fecha|nascimento|nacimiento|vencimento")
names_an_update = words(_UPDATE)
names_a_deletion = words("d_e_l_e_t|deleted|excluido|eliminado|borrado")
names_a_column = words(
    "id|cod|codigo|code|key|chave|clave|sku|matricula|cpf|cnpj|cep|dni|nif|nome|nombre|name|apellidos?|sobrenome|razao"
    "|descricao|descripcion|description|desc|tipo|type|categoria|category|grupo|group|classe|status|situacao|estado"
    "|state|uf|sigla|cidade|ciudad|city|municipio|provincia|pais|country|regiao|region|bairro|endereco|direccion|address"
    "|e_?mail|correo|telefone|telefono|phone|data|date|fecha|dia|day|mes|month|ano|year|hora|time|valor|value|importe"
    "|monto|amount|preco|precio|price|qtd|quantidade|cantidad|quantity|total|numero|number|produto|producto|product"
    "|item|cliente|customer|fornecedor|proveedor|supplier|empresa|company|loja|tienda|store|filial|conta|cuenta|account"
    "|marca|brand|modelo|model|cargo|setor|sector|departamento|department|titulo|title|texto|text|obs|observacao|nota"
    "|note|comentario|comment|usuario|user|login|url|sexo|unidade|unidad|unit|origem|destino|coluna|columna|column|campo"
)
