"""The workbench with rejects, and on a target of fractions."""

import pytest
from polars.testing import assert_frame_equal

import riskcut as rc
from tests.scorecard.lending import applicants, losses
from tests.workbench.client import Client

CUTS = ("overrides", "ltv", "cuts", "[50, 90]")


@pytest.mark.parametrize("in_file", [True, False])
def test_an_edit_refits_with_the_rejects(start, config, tmp_path, in_file):
    accepts, rejects = applicants(2000)
    rejects.write_csv(path := tmp_path / "rejects.csv")
    workbench = start(accepts, "bad", rejects=path if in_file else rejects, reject_risk=2)
    assert Client(workbench.url).edit(CUTS) is None
    rerun = rc.fit_scorecard(accepts, config=config, rejects=None if in_file else rejects)
    assert_frame_equal(workbench.card.applicant_bins, rerun.applicant_bins)
    assert rerun.bins["ltv"].cuts == [50, 90]
    if in_file:
        with pytest.raises(rc.RiskcutError, match=r"rejects\.csv"):
            workbench.card.save(path)
        rejects.head(100).write_csv(tmp_path / "fewer.csv")
        config.write_text(config.read_text().replace("rejects.csv", "fewer.csv"))
        assert_frame_equal(workbench.card.points, rc.fit_scorecard(accepts, config=config).points)
    else:
        with pytest.raises(rc.RiskcutError, match="inference needs the declined applications"):
            rc.fit_scorecard(accepts, config=config)


def test_an_edit_refits_a_target_of_fractions(start, config):
    data = losses(1500)
    workbench = start(data, "lgd", holdout="sample")
    assert Client(workbench.url).edit(CUTS) is None
    assert_frame_equal(workbench.card.points, rc.fit_scorecard(data, config=config).points)
