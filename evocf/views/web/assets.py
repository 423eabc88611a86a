"""The pages' scripts and styles. The app serves them as they are, and the report embeds them."""

import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


@cache
def plotly() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def text(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def joined_modules(entry: str) -> str:
    """The module `entry` after all that it imports, as one. Their top-level names must differ."""
    seen: set[Path] = set()

    def joined(path: Path) -> str:
        if path in seen:
            return ""
        seen.add(path)
        source = path.read_text(encoding="utf-8")
        imported = [joined((path.parent / name).resolve()) for name in _IMPORT.findall(source)]
        return "".join([*imported, _EXPORT.sub("", _IMPORT.sub("", source))])

    return joined((FOLDER / entry).resolve())
