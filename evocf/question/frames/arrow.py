"""Turns polars and Arrow tables into pandas frames. pyarrow is loaded only for them."""

from typing import Any, Protocol

import pandas as pd


class ArrowTable(Protocol):
    """Whatever offers Arrow's stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def is_table(table: Any) -> bool:
    return hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.DataFrame | pd.Series)


def to_pandas(source: ArrowTable) -> pd.DataFrame:
    try:
        import pyarrow as pa
    except ImportError as error:
        raise ValueError("A polars table needs an extra: pip install 'evocf[parquet]'.") from error
    table = pa.table(source)
    for at, field in enumerate(table.schema):
        if "string_view" in str(field.type):
            column = pa.chunked_array(map(_plain, table[at].chunks or [table[at].combine_chunks()]))
            table = table.set_column(at, field.name, column)
    frame: pd.DataFrame = table.to_pandas()
    # Parquet stores only categories of text as such. pandas notes the others beside the data.
    for noted in (table.schema.pandas_metadata or {}).get("columns", ()):
        name = noted["name"]
        if noted["pandas_type"] == "categorical" and name in frame:
            ordered = noted["metadata"]["ordered"]
            frame[name] = frame[name].astype(pd.CategoricalDtype(ordered=ordered))
    return frame


def without_views(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas holds Arrow's `string_view`, but can neither compare nor select from it."""
    views = [name for name, dtype in frame.dtypes.items() if str(dtype) == "string_view[pyarrow]"]
    if not views:
        return frame
    import pyarrow as pa

    frame = frame.copy(deep=False)
    for name in views:
        frame[name] = pd.arrays.ArrowExtensionArray(_plain(pa.array(frame[name].array)))
    return frame


def _plain(array: Any) -> Any:
    """`array` with ordinary strings for its views, which pyarrow cannot hand to pandas."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        indices, levels = array.indices.cast(pa.int32()), _plain(array.dictionary)
        return pa.DictionaryArray.from_arrays(indices, levels, ordered=array.type.ordered)
    # Before version 18, pyarrow has no cast for views.
    return pa.array(
        array.to_pylist(), pa.large_string() if pa.types.is_string_view(array.type) else None
    )
