"""The contracts as they were at a git revision."""

import subprocess
from pathlib import Path, PurePosixPath

from prata.contract.document import MAX_BYTES, Fields, UnreadableYaml, read_document
from prata.contract.findings import Findings
from prata.contract.keys.config import SETTINGS_FILE
from prata.contract.load import FOLDER, is_contract_file, parse_contracts
from prata.contract.model import Contracts
from prata.contract.renames import LOCK_FILE, Past, parse_lock
from prata.support.errors import UsageError


def contracts_at(root: Path, git_ref: str) -> Contracts:
    """`root` may be any folder of the repository."""
    _git(root, "rev-parse", "--git-dir", failure=f"{root} is not in a git repository that git can read")
    unknown = f"git has no revision `{git_ref}` here. Check the name, or fetch it (a shallow clone has only one)"
    revision = _git(root, "rev-parse", "--verify", "--end-of-options", f"{git_ref}^{{commit}}", failure=unknown)
    listing = _git(root, "ls-tree", "-r", "-z", "-l", revision.decode().strip(), "--", FOLDER, SETTINGS_FILE)
    blobs = {}
    for entry in filter(None, listing.decode(errors="replace").split("\0")):
        facts, _, name = entry.partition("\t")
        _, kind, blob, size = facts.split()
        if kind == "blob" and int(size) <= MAX_BYTES and (name == LOCK_FILE or is_contract_file(PurePosixPath(name))):
            blobs[name] = blob
    files = dict(zip(blobs, _contents(root, list(blobs.values())), strict=True))
    settings = _settings(files.pop(SETTINGS_FILE, b""))
    past = Past(parse_lock(files.pop(LOCK_FILE, b""), Findings()))
    return parse_contracts(files, settings.get("locale"), settings.get("timezone", "UTC"), past)


def _settings(content: bytes) -> dict[str, str]:
    try:
        document, _ = read_document(SETTINGS_FILE, content, last_wins=True)
    except UnreadableYaml:
        return {}
    fields = document if isinstance(document, Fields) else {}
    return {key: str(value) for key, value in fields.items() if isinstance(value, str)}


def _contents(root: Path, blobs: list[str]) -> list[bytes]:
    output = _git(root, "cat-file", "--batch=%(objectsize)", feed="".join(f"{blob}\n" for blob in blobs))
    contents, position = [], 0
    for _ in blobs:
        start = output.index(b"\n", position) + 1
        end = start + int(output[position:start])
        contents.append(output[start:end])
        position = end + 1
    return contents


def _git(root: Path, *arguments: str, feed: str = "", failure: str = "git could not read the revision") -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, input=feed.encode(), capture_output=True, check=False)
    except FileNotFoundError:
        raise UsageError("Comparing with a revision needs git, which is not installed. Install it.") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UsageError(f"{failure}. Git says: {reason}")
    return done.stdout
