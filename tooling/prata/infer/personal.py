"""Whether a column looks like personal data, by its name or its values, in Portuguese, Spanish and English."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from prata.infer.hints import names_a_count, names_an_amount, words

_VALUES_LOOKED_AT = 200
# What has a name or an address, and is no person.
_is_of_a_thing = words(
    "(?:produto|producto|product|item|iten|artigo|articulo|mercadoria|material|servico|servicio|service|marca|brand"
    "|modelo|model|categoria|category|categorie|grupo|group|tipo|type|classe|status|cor|color|loja|tienda|store|filial"
    "|filiai|sucursal|branch|deposito|empresa|company|companie|fantasia|comercial|banco|bank|agencia|escola|escuela"
    "|school|curso|course|cidade|ciudad|city|citie|municipio|comuna|estado|state|uf|provincia|pais|country|countrie"
    "|regiao|region|departamento|department|setor|sector|cargo|unidade|unidad|estacao|projeto|proyecto|project|plano"
    "|campanha|campaign|evento|event|moeda|moneda|currency|arquivo|archivo|file|tabela|tabla|table|coluna|column"
    "|campo|field|host|mes|month|dia|day|vento|viento)(?:e?s)?"
)
_names_a_person = words(
    "(?:cliente|customer|funcionario|empregado|empleado|employee|pessoa|persona|person|usuario|user|gerente|manager"
    "|responsavel|responsable|contato|contacto|contact|vendedor|aluno|alumno|student|paciente|patient|socio)(?:e?s)?"
)
_names_a_tax = words("valor|vl|vlr|v|p|aliq|aliquota|perc|base|bc|cst|cofins|credito|retido|total")
_names_a_kind = words("id|cod|codigo|tipo|type|flag|minimo|pais|country")


class Personal(NamedTuple):
    what: str
    is_text: bool = True
    """Even where it is all digits."""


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


def _is_card(value: str) -> bool:
    digits = re.sub("[ -]", "", value)
    if not re.fullmatch("[2-6][0-9]{15}|3[47][0-9]{13}", digits):
        return False
    return sum(sum(divmod(int(digit) * (1 + i % 2), 10)) for i, digit in enumerate(digits[::-1])) % 10 == 0


_names_a_secret = words(
    "senhas?|contrasenas?|password|passwd|pwd|passphrase|psw|pin|token|secret[oa]?|segredo|api_?key"
    "|chave_api|private_key|chave_privada|credencial|credentials?|cvv|cvc"
)
_names_an_account = words("cartao|tarjeta|card|iban|cbu|clabe|chave_pix|conta_corrente|conta_bancaria|cuenta_bancaria")
# What is said of a secret or a card, and is not one.
_names_a_fact = words(
    "data|date|dt|dh|fecha|em|en|at|on|(?:alter|expir|valid|venc|troc|bloque|updat|chang)[a-z]+|count|dias|days|tipo"
    "|type|id|cod|codigo|flag|status|bandeira|brand|limite|limit"
)


def _is_bare(is_named: Callable[[str], bool]) -> Callable[[str], bool]:
    return lambda name: is_named(name) and not (_names_a_fact(name) or names_an_amount(name) or names_a_count(name))


_BY_NAME_OR_LOOK = (
    (Personal("a password or a token"), _is_bare(_names_a_secret), lambda value: False),
    (Personal("a CPF"), words("cpf"), _is_cpf),
    (Personal("an e-mail address"), words("e_?mail|correo"), _is_email),
    (Personal("a phone number"), words("tel|telefone|telefono|fone|phone|celular|movil|mobile|whatsapp"), _is_phone),
    (Personal("a card or a bank account"), _is_bare(_names_an_account), _is_card),
)
_names_a_document = words(
    "rg|identidade|identidad|pasep|nis|cnh|ctps|cns|titulo_eleitor(?:al)?|passaporte|pasaporte|passport|dni|nie|nif"
    "|cedula|curp|rfc|rut|cuil|nss|imss|ssn|seguridad_social|seguro_social"
)
_names_a_birth = words("nascimento|nacimiento|nasc|nac|dtnasc|datanasc|aniversario|cumpleanos|birth(?:day|date)?|dob")
_names_pay = words(
    "salarios?|salarial|remuneracao|remuneracion|sueldos?|ordenado|proventos|haberes|nomina|renda|salary|wages?|income"
)
_names_a_name = words("nomes?|nombres?|name|nm|sobrenome|apelido|apellidos?|surname|(?:first|last|full|user)name")
_names_an_address = words("endereco|logradouro|rua|bairro|cep|direccion|domicilio|calle|barrio|address|street")
_names_a_postcode = words("codigo_postal|postal_code|zip_code")
_names_pis = words("pis")


def personal_data(name: str, values: Sequence[str], entity: str = "") -> Personal | None:
    """A few such values among others are enough to care."""
    some = [value.strip() for value in islice(values, _VALUES_LOOKED_AT)]
    for kind, is_named, fits in _BY_NAME_OR_LOOK:
        if is_named(name) or 4 * sum(map(fits, some)) > len(some):
            return kind
    # PIS is a tax too, and an amount of it is shorter than a worker's number.
    is_worker = _names_pis(name) and not _names_a_tax(name) and all(len(value) >= 10 for value in some)
    if is_worker or _names_a_document(name):
        return Personal("the number of a personal document")
    if _names_a_birth(name):
        return Personal("a date or place of birth", is_text=False)
    if _names_a_kind(name) and not _names_a_postcode(name):
        return None
    if _names_pay(name):
        return Personal("pay", is_text=False)
    if not _names_a_person(name) and (_is_of_a_thing(name) or (_is_of_a_thing(entity) and not _names_a_person(entity))):
        return None
    if _names_an_address(name) or _names_a_postcode(name):
        return Personal("an address")
    return Personal("a person's name") if _names_a_name(name) else None
