# Yamale schema of template 1.0: where the data is. Technical keys go in the entity's flat file.
config: include('config')
entities: list(include('entity'), min=1)
---
config:
  template_version: enum('1.0')
  source_type: enum('file', 'relational')
  source_system: map()
  locale: str(required=False)
  timezone: str(required=False)
  tags: map(str(), required=False)

entity:
  name: str(min=1)
  path: str(min=1, required=False)
  query: str(min=1, required=False)
  tags: map(str(), required=False)
