"""No test sends usage statistics, or depends on the settings of whoever runs it."""

import os

for _name in ("PRATA_NOW", "PRATA_TARGET", "PRATA_BRONZE_ROOT", "PRATA_WEBHOOK_URL", "DBT_PROFILES_DIR", "DBT_TARGET"):
    os.environ.pop(_name, None)

os.environ |= {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
}
