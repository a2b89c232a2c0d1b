"""Layouts written as in a contract."""

from support.contract_texts import entity_with


def configured(bronze, file, types=None):
    """Gives the entity these keys under `file`, and these `data_types`."""
    keys = "file:\n" + "".join(f"  {line}\n" for line in file.strip().splitlines())
    entity = entity_with(keys + (f"data_types: {types}" if types else ""))
    return bronze.configure(file=vars(entity.source.settings), **({"rules": entity.rules} if types else {}))
