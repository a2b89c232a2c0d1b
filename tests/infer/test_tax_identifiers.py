"""`infer` drafts `identifier`."""

import pytest
import yaml

from support.project import ScratchProject

COLUMNS = {
    "cpf": ["529.982.247-25", "1234567890", "", ""],
    "documento": ["529.982.247-25", "11.222.333/0001-81", "12.ABC.345/01DE-35", "111.444.777-35"],
    "emitente": ["11222333000181", "99999999000191", "99999999000272", "11222333000181"],
    "rut_cliente": ["12.531.909-2"] * 4,
    "cnpj": ["11222333000181", "99999999000191", "99999999000272", "99999999000273"],
    "pedido": ["125319092", "125319093", "125319094", "125319095"],
}


@pytest.mark.slow
def test_it_is_drafted_only_where_it_rejects_nothing(tmp_path):
    project = ScratchProject.init(tmp_path)
    path = project.deliver("t", ";".join(COLUMNS), *map(";".join, zip(*COLUMNS.values(), strict=True)))
    project.prata("infer", path, "--write", "Fin_Erp", "--name", "t")
    text = project.read("contracts/Fin_Erp.yml")
    (entity,) = yaml.safe_load(text)["entities"]
    drafted = {name: keys["identifier"] for name, keys in entity["columns"].items() if "identifier" in keys}
    assert drafted == {"cpf": "cpf", "documento": ["cpf", "cnpj"], "emitente": "cnpj", "rut_cliente": "rut"}
    assert (entity["data_types"]["emitente"], entity["data_types"]["pedido"]) == ("string", "integer")
    assert "looks like a CNPJ, but 1 of 4" in text
    project.prata("validate")
