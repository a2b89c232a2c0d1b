"""The tables of `meta`, as the steps from each format to the next. A released step never changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    columns: Mapping[str, str] = field(default_factory=dict)
    """What it adds, as `name type, …` by table. A table that is not there is made."""
    statements: Sequence[str] = ()
    """For the rows of earlier formats. A kill may leave any step half done, so each must be safe to repeat."""
    is_needed_to_read: bool = True
    """Readers then ask for a scan first."""


_RESULT = (
    "activo string, columna string, control string, estado string, fallos bigint, valor double, herramienta string,"
    " dimension string, responsable string, fallando_desde timestamp, escaneado_en timestamp, detalle string,"
    " origen string, control_id string"
)
_FIRST_TABLES = {
    "activos": "capa string, activo string, descripcion string, responsable string, tipo string, pruebas_dbt bigint",
    "calidad": _RESULT,
    "calidad_historial": _RESULT,
    "perfil": (
        "activo string, columna string, posicion bigint, tipo string, filas bigint, nulos bigint, distintos bigint,"
        " distintos_aproximados boolean, minimo string, maximo string, pii boolean, medido_en timestamp,"
        " escaneado_en timestamp"
    ),
    "linaje": "origen string, destino string",
    "ascendencia": "activo string, ascendiente string",
    "ejecuciones": (
        "invocacion string, comando string, activo string, estado string, iniciado_en timestamp,"
        " terminado_en timestamp, segundos double, mensaje string"
    ),
    "etiquetas": "activo string, columna string, etiqueta string, valor string",
    "avisos": (
        "numero bigint, activo string, tipo string, asunto string, estado string, mensaje string, responsable string,"
        " creado_en timestamp, por_enviar boolean, enviado_en timestamp, clave string"
    ),
    "mediciones": "metrica string, valor double, estructura string, medido_en timestamp",
    "publicaciones": "activo string, cargado_en timestamp, publicado_en timestamp, fichero string",
    "artefactos": "invocacion string, huella string, cargado_en timestamp",
    "formato": "format_version bigint, huella_vistas string",
}

# The format's version is the number of steps. A new warehouse takes them all.
STEPS = [
    Step(_FIRST_TABLES),
    Step(
        {
            "pendientes": "activo string, lote string, detalle string, desde timestamp",
            "avisos": "traduccion string",
            "publicaciones": "mascaras string",
            "calidad": "bloquea boolean",
            "calidad_historial": "bloquea boolean",
        },
        [f"update meta.{table} set bloquea = true where bloquea is null" for table in ("calidad", "calidad_historial")],
        is_needed_to_read=False,  # They ask Bronze what is missing.
    ),
]
