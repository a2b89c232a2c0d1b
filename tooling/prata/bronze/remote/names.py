"""The name that a URL is stored and shown under."""

import re


def url_name(url: str) -> str:
    """Without the login and the parameters, which may hold a signature. It leaves a name as it is."""
    return re.sub(r"(?s)\?.*=.*", "", re.sub(r"(?<=://)[^/]*@", "", url))
