"""What a class's variants share, to save time, must not change any student's results."""

import gc
from itertools import islice
from pathlib import Path

import pytest
import yaml

from nnctl.api.papers import open_paper
from nnctl.classroom.exercises.variants import Setter
from nnctl.classroom.groups import in_groups
from nnctl.classroom.marking.mistake_book import MistakeBook
from nnctl.classroom.marking.mistakes import common_mistakes
from nnctl.classroom.marking.reworking import Reworking
from nnctl.classroom.marking.rounding import Precision

TEMPLATE = Path(__file__).parents[1] / "configs" / "exercise.yaml"


@pytest.mark.parametrize(
    ("activation", "training", "ask"),
    [
        ("sigmoid", {}, ["y", "w1+"]),
        ("relu", {"l2": 0.1}, ["y", "w1+"]),
        ("tanh", {"momentum": 0.5, "epochs": 2}, ["y@1", "w1+@2"]),
    ],
)
def test_another_variants_mistakes_give_what_its_own_do(activation, training, ask):
    tree = yaml.safe_load(TEMPLATE.read_bytes())
    tree["model"]["layers"][0]["activation"] = activation
    tree["training"] |= training
    tree["exercise"]["ask"] = ask
    setter = Setter(tree, open_paper, has_chosen_weights=False)
    papers = [each.screen.paper for each in islice(setter.draws("a", keeps_signs=False), 3)]
    book = MistakeBook()
    for paper in papers:
        ways, numbers = book.look_up(paper)
        assert ways is book.look_up(papers[0])[0]
        for way, mistake in zip(ways, common_mistakes(paper), strict=True):
            shared = Reworking(way.formulas, {}, paper.refs, numbers)
            own = Reworking(mistake.formulas(paper), {}, paper.refs)
            assert way.mistake.description == mistake.description
            for key in ask:
                assert shared.result(key) == own.result(key)
                assert shared.result_range(key, Precision(4)) == own.result_range(key, Precision(4))


def test_groups_have_each_student_once_and_leave_frozen_objects_so():
    students = list(range(23))
    gc.freeze()
    try:
        assert [each for group in in_groups(students) for each in group] == students
        assert gc.get_freeze_count()
    finally:
        gc.unfreeze()
