import pytest
from support import random_log, training

from churncast.core.errors import InputError
from churncast.evaluate.rounds import Design

DATA = training(random_log())


def test_unseen_customers_are_tested_after_a_gap():
    rounds = Design(2, unseen=True, gap=20).rounds(DATA)
    assert len(rounds) == 2
    for each in rounds:
        taught, date = each.training, each.test.day[0]
        assert each.test.active.all()
        assert set(taught.records.ids.text).isdisjoint(each.past.ids.text[each.test.who])
        assert taught.records.log.events.day.max() < taught.records.as_of == taught.base.as_of == date - 20
        assert each.past.log.events.day.max() < each.base.as_of == date


def test_dates_with_nothing_to_learn_from_are_left_out():
    assert 0 < len(Design(gap=120).rounds(DATA)) < len(Design().rounds(DATA))
    with pytest.raises(InputError, match="shorter --horizon or --gap"):
        Design(gap=1000).rounds(DATA)
