"""What an audit's report does not show."""

from evocf.audits.conclusions import Statement
from evocf.audits.figures import ReportFigures


def limits(figures: ReportFigures) -> list[Statement]:
    several = Statement(
        f"The report makes {figures.comparisons:,} comparisons, and corrects none for the others.",
        "Even if no group differed, about one interval in 20 would miss 0 by chance. The same "
        "goes for groupings and budgets that were tried before this one.",
    )
    held = "Their effects follow the stated graph, and are only as true as it is"
    has_causes, strata = bool(figures.question.graph), figures.settings.strata
    adjusted = "nothing is adjusted for that"
    if strata is not None:
        adjusted = f"one table adjusts for {strata.title(figures.summary.schema)} alone"
    return [
        Statement(
            "It describes a model, and draws no legal conclusion.",
            f"Groups may differ in other features too, and {adjusted}. A "
            "difference does not show its cause, or that anyone was treated unfairly. Finding "
            "none does not show the opposite.",
        ),
        Statement(
            "Recourse and cost are of the rows that needed a change.",
            "Who needs one is the model's decision too. Two groups can have the same recourse, "
            "though one of them needs it far more often.",
        ),
        Statement(
            "A search can miss an answer, or a cheaper one.",
            "Without a proof, a share with recourse may be too low and a cost too high, and not "
            "equally so in each group. The list of constraints in the way may be incomplete.",
        ),
        Statement(
            "Cost is a distance, not money or effort.",
            "Other constraints or another distance give other figures. Changes are what would "
            "alter the model's output, and may not be within a person's reach. "
            f"{held if has_causes else 'All other features are taken to stay as they are'}.",
        ),
        Statement(
            "The intervals cover chance in the rows alone.",
            "They treat the rows as independent draws from a larger population, and the model as "
            "fixed. Shares have Wilson's interval and their differences Newcombe's. Medians have "
            "the sign test's, and their differences come from seeded draws of each median's rank.",
        ),
        *[several] * (figures.comparisons > 1),
    ]
