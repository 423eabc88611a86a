from evocf import Constraints
from evocf.question.frames.encoding import Decoder
from evocf.question.frames.inference import infer_schema
from evocf.question.schema import Layout
from evocf.question.space import Space


def layout_of(data=None, **features):
    return Layout(infer_schema(data, features))


def space_of(layout, row, **limits):
    return Space(Decoder(layout, row), Constraints(**limits))
