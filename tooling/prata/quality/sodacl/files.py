"""Finds users' own SodaCL, without importing Soda."""

from pathlib import Path

from prata.generate.checks import CHECKS_FOLDER, GENERATED_CHECKS_FOLDER
from prata.generate.files import GENERATED_MARK


def users_check_files(root: Path) -> list[Path]:
    folder = root / CHECKS_FOLDER
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix in (".yml", ".yaml")
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and not (path.is_relative_to(root / GENERATED_CHECKS_FOLDER) and is_generated(path))
    )


def is_generated(path: Path) -> bool:
    """By its banner, so that a user's file in the generated folder is not passed over."""
    with path.open("rb") as file:
        return GENERATED_MARK.encode() in file.readline(300)


def project_path(root: Path, file: str | Path) -> str:
    path = Path(file).absolute()
    for candidate in (path, path.resolve()):
        if candidate.is_relative_to(root) and ".." not in candidate.parts:
            return candidate.relative_to(root).as_posix()
    return str(path)


def read_text(path: Path) -> str:
    """Raises UnicodeDecodeError for what plain Soda could not read either."""
    return path.read_text(encoding="utf-8-sig")
