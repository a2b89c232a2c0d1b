"""What a column's name and look suggest. Hints only choose between drafts that all load the data."""

import re
from collections.abc import Callable, Sequence


def _words(alternatives: str) -> Callable[[str], bool]:
    pattern = re.compile(rf"(?:^|_)(?:{alternatives})\d*(?:_|$)")
    return lambda name: pattern.search(name) is not None


names_a_key = _words("id|cod|codigo|code|cd|key|chave|clave|pk|uuid|sku|matricula|cpf|cnpj|ispb|symbol")
names_a_code = _words("cpf|cnpj|cep|zip|postal|rg|dni|cuit|cuil|nif|ean|gtin|ncm|isbn|ddd")
names_a_date = _words("data|date|dt|dia|fecha|nascimento|vencimento")
names_an_update = _words(r"(?:atualiz|actualiz|updat|modif|alterad|alterac|changed)[a-z]*")
names_a_column = _words(
    "id|cod|codigo|code|key|chave|clave|sku|matricula|cpf|cnpj|cep|dni|nif|nome|nombre|name|apellidos?|sobrenome|razao"
    "|descricao|descripcion|description|desc|tipo|type|categoria|category|grupo|group|classe|status|situacao|estado"
    "|state|uf|sigla|cidade|ciudad|city|municipio|provincia|pais|country|regiao|region|bairro|endereco|direccion|address"
    "|e_?mail|correo|telefone|telefono|phone|data|date|fecha|dia|day|mes|month|ano|year|hora|time|valor|value|importe"
    "|monto|amount|preco|precio|price|qtd|quantidade|cantidad|quantity|total|numero|number|produto|producto|product"
    "|item|cliente|customer|fornecedor|proveedor|supplier|empresa|company|loja|tienda|store|filial|conta|cuenta|account"
    "|marca|brand|modelo|model|cargo|setor|sector|departamento|department|titulo|title|texto|text|obs|observacao|nota"
    "|note|comentario|comment|usuario|user|login|url|sexo|unidade|unidad|unit|origem|destino|coluna|columna|column|campo"
)
_names_a_phone = _words("tel|telefone|telefono|fone|phone|celular|movil|mobile|whatsapp")


def _is_cpf(value: str) -> bool:
    if re.fullmatch(r"\d{3}\.\d{3}\.\d{3}-\d\d", value):
        return True
    if not re.fullmatch("[0-9]{11}", value):
        return False
    digits = [int(digit) for digit in value]
    return all(sum(d * (n + 1 - i) for i, d in enumerate(digits[:n])) * 10 % 11 % 10 == digits[n] for n in (9, 10))


def _is_email(value: str) -> bool:
    return re.fullmatch(r"[^@\s]{1,64}@[\w.-]{1,200}\.\w{2,}", value) is not None


def _is_phone(value: str) -> bool:
    national = r"(?:\(\d{2,3}\) ?|\d{2,3}[ -])(?:9 ?\d{4}|\d{3,4})-\d{4}|\(\d\d\) ?\d{8,9}"
    return re.fullmatch(rf"{national}|\+(?=(?:\D*\d){{10}})[1-9][\d ()-]{{9,18}}", value) is not None


def personal_data(name: str, values: Sequence[str]) -> str | None:
    """What kind of personal data the column looks like. A few such values among others are enough to care."""
    for kind, is_named, fits in (
        ("a CPF", _words("cpf"), _is_cpf),
        ("an e-mail address", _words("e_?mail|correo"), _is_email),
        ("a phone number", _names_a_phone, _is_phone),
    ):
        if is_named(name) or 4 * sum(fits(value.strip()) for value in values) > len(values):
            return kind
    return None
