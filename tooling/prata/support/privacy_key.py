"""The secret behind every hash of a personal value. Without it, a short value cannot be found again by trying all."""

import hmac
import os

from prata.support.errors import UsageError

KEY_SETTING = "PRATA_PRIVACY_KEY"


def privacy_key(use: str, needed_by: str) -> bytes:
    """32 bytes for one `use`, so that a hash made for one says nothing of another. `needed_by` starts the refusal."""
    secret = os.environ.get(KEY_SETTING, "").strip()
    if not secret:
        raise UsageError(
            f"{needed_by} needs the environment variable {KEY_SETTING}, which is not set. Set it to the project's key;"
            " the first time, to a long random text that you keep with your other secrets."
        )
    return hmac.digest(secret.encode(errors="surrogateescape"), use.encode(), "sha256")
