"""Files that users already hold, in a folder per release. They are never written again."""

from pathlib import Path

FIRST, SECOND, THIRD = (
    Path(__file__).parent / commit for commit in ("85ac4f5", "826ebd3", "96d7d72")
)
