"""`--list-relations`. It is a flag of each command, since the labels depend on its other flags."""

from evocf.cli.config import with_config
from evocf.cli.models import load_model
from evocf.cli.outputs import tell
from evocf.cli.preparation import explainer_from
from evocf.cli.reading.inputs import InputFiles
from evocf.options.keys import Options
from evocf.views.labels import percent


def list_relations(flags: Options) -> int:
    options = with_config(flags)
    if "data" not in options:
        raise ValueError("--list-relations needs --data, to find them in.")
    models = [load_model(source, options.get("trust", [])).value for source in options["model"]]
    files = InputFiles(options, models)
    table = explainer_from(options, models, files)[0].relations
    if table.empty:
        tell("No relation was found in the data.")
    else:
        print("label  kind        kept  text")
    for label, kind, kept, text in table[["kind", "kept", "text"]].itertuples():
        print(f"{label:>5}  {kind:<9}  {percent(kept):>5}  {text}")
    for note in files.notes:
        tell(f"evocf: note: {note}")
    return 0
