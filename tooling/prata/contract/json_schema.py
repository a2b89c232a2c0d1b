"""The name under which generate/files.py takes the schemas."""

from prata.contract.schemas import schema_files

json_schema_files = schema_files
