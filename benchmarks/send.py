"""The last step of a scan, alone: the project in this folder to its destinations."""

import json

from prata import api
from prata.engines.connect import open_warehouse
from prata.quality.meta import default_max_age
from prata.serve.sending import send_to_destinations

if __name__ == "__main__":
    project = api.open_project()
    entities = api.selected_entities(project)
    names = [entity.id for entity in entities]
    with open_warehouse(project) as warehouse:
        result = send_to_destinations(project, warehouse, entities, names, names, default_max_age(project))
    if result.problems:
        raise SystemExit(result.problems[0].message)
    print(json.dumps(result.changed))
