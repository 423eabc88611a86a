import numpy as np
import pandas as pd
import pytest

from evocf.audits import contrasts
from evocf.audits.contrasts import GroupRows, Measure
from tests.audits.support import audit_of


def rows(found, missed):
    return [1] * found + ["young"] * missed


# Both teams have recourse in 90% of the easy band and 30% of the hard one, but in another mix.
TEAMS = {"a": rows(72, 8) + rows(6, 14), "b": rows(18, 2) + rows(21, 49) + rows(2, 0)}
BANDS = pd.Series(["easy"] * 80 + ["hard"] * 20 + ["easy"] * 20 + ["hard"] * 70 + ["rare"] * 2)
BANDS = BANDS.rename("band")


@pytest.fixture(scope="module")
def audit():
    return audit_of(TEAMS)


def test_each_stratum_has_its_own_reference_rows(audit):
    table = audit.compare("team", strata=BANDS)
    assert table.index.names == ["band", "team", "measure"]
    shares = table.xs("recourse", level="measure")
    assert shares["rows"].tolist() == [80, 20, 20, 70, 0, 2]
    np.testing.assert_allclose(shares["value"], [0.9, 0.9, 0.3, 0.3, np.nan, 1])
    np.testing.assert_allclose(shares["difference"], [0, 0, 0, 0, np.nan, np.nan])


def test_a_gap_that_the_strata_account_for_is_not_told_within_them(audit, report):
    text = report(audit, by="team", strata=BANDS)
    overall, within = text.partition("This describes")[0].split("Among rows alike in band")
    assert "“team: b” had recourse less often (45% against 78%)" in overall
    assert "less often" not in within
    assert "no all-clear" in within
    # The weights are 80 · 20 / 100 and 20 · 70 / 90.
    assert "rare Fewer than 5 rows on one side Too few rows to tell All together 60% of 90" in text


def test_a_gap_that_no_stratum_shows_alone_is_found_in_all_together(report):
    audit = audit_of({"a": rows(8, 2) * 6, "b": rows(5, 5) * 6})
    bands = np.tile(np.repeat(np.arange(6), 10), 2)
    assert (audit.compare("team", strata=bands)["difference_high"] >= 0).all()
    text = report(audit, by="team", strata=bands)
    assert "in group, compared with “team: a”, “team: b” had recourse less often (50%" in text


def test_gaps_that_cancel_out_are_not_passed_over(report):
    audit = audit_of({"a": rows(40, 0) + rows(10, 30), "b": rows(10, 30) + rows(40, 0)})
    text = report(audit, by="team", strata=np.tile(np.repeat([1, 2], 40), 2))
    assert "of group, there is a further gap for “team: b”" in text.partition("This describes")[0]


def test_strata_that_part_the_groups_compare_nothing(audit, report):
    text = report(audit, by="team", strata="team")
    assert "alike in team, too few are of both groups to compare them." in text


@pytest.mark.parametrize(("size", "count"), [(40, 3), (4, 20)])
def test_the_pooled_interval_covers_no_difference_where_there_is_none(size, count):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        strata = []
        for share in np.linspace(0.1, 0.8, count):
            sides = [GroupRows(n, np.ones(rng.binomial(n, share))) for n in (size, 3 * size)]
            strata.append(contrasts.contrast(Measure("need"), ("a", "b"), *sides, 0))
        difference = contrasts.pooled(strata).difference
        covered.append(difference.low <= 0 <= difference.high)
    assert 0.95 <= np.mean(covered) < 1
