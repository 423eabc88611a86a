from dataclasses import replace

from evocf import Explainer, Numeric, Target
from evocf.app.answers import of_result


def test_the_page_gets_the_notes_on_the_question():
    explainer = Explainer(lambda rows: rows["a"], features={"a": Numeric(0, 4, decimals=0, mad=1)})
    result = replace(explainer.explain({"a": 0}, Target.between(2, 4)), notes=("It is odd.",))
    assert of_result(result)["questionNotes"] == ["Note: It is odd."]
