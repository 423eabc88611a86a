from evocf import Constraints
from evocf.data.encoding import Decoder
from evocf.data.inference import infer_schema
from evocf.problem.space import Space
from evocf.spec.schema import Layout


def layout_of(data=None, **features):
    return Layout(infer_schema(data, features))


def space_of(layout, row, **limits):
    return Space(Decoder(layout, row), Constraints(**limits))
