"""A fair variant of a template for each student, which depends on the seed and their id."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from nnctl.classroom.exercises.drawing import Tree, redrawn, with_rows_kept_whole
from nnctl.classroom.exercises.screening import Flaw, Form, Screen
from nnctl.classroom.exercises.template import count_lines
from nnctl.classroom.paper import Paper
from nnctl.config.sections import Exercise
from nnctl.errors import UserError, quoted
from nnctl.wording import phrase

_DIGITS = range(4, 9)
_TRIAL_DRAWS = 60
# Settings are good enough once this many of the trial draws are fair.
_ENOUGH_FAIR = 20
_MOST_DRAWS = 1_500
# The draws for one student stop sooner if their working comes to this many lines in all.
_MOST_DRAWN_LINES = 150_000
# So many fair draws are tried for one in which the marker names every mistake.
_MOST_FAIR_DRAWS = 20

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


class Variant(NamedTuple):
    tree: Tree
    screen: Screen


class Plan(NamedTuple):
    keeps_signs: bool
    digits: int
    must_show: frozenset[Form]
    flaws: Counter[Flaw]  # of the trial draws
    nameless: frozenset[Form] = frozenset()  # too faint for the marker to name in any of them

    @property
    def fair(self) -> int:
        return _TRIAL_DRAWS - self.flaws.total()


class Setter:
    """`tree` is the template, with its numbers typed and with `exercise.ask`.

    Weights that were drawn at random make no point, so only chosen ones keep a unit off.
    """

    def __init__(
        self, tree: Tree, paper_of: Callable[[Tree], Paper], *, has_chosen_weights: bool
    ) -> None:
        self.tree = tree
        self.paper_of = paper_of
        self.template = Screen(paper_of(tree))
        self.model = self.template if has_chosen_weights else None
        paper = self.template.paper
        self.exercise = paper.config.exercise or Exercise()
        self._tried: dict[bool, list[Screen]] = {}
        self._started: dict[str, Iterator[Variant]] = {}  # some students' draws
        self._forms: dict[bool, set[Form]] = {True: set(), False: set()}
        self._most_draws = min(_MOST_DRAWS, _MOST_DRAWN_LINES // count_lines(paper))
        for key in self.template.points:
            if paper.entries(key)[0].key not in paper.formulas:
                cause = phrase("{name} is given, not worked out", name=quoted(key))
                hint = phrase("Ask for a value such as y or w1+.")
                raise UserError(cause, hint, key=("exercise", "ask"))

    def draws(self, name: str, *, keeps_signs: bool, keeps_rows: bool = False) -> Iterator[Variant]:
        paper = self.template.paper
        random = Random(f"{paper.config.seed} {name}")
        network = paper.steps[paper.first].trace.network
        vary = self.exercise.vary
        while True:
            tree = redrawn(self.tree, vary, network, random, keeps_signs=keeps_signs)
            if keeps_rows:
                tree = with_rows_kept_whole(tree, self.tree, vary, random)
            drawn = self.paper_of(tree)
            drawn.take_names_from(paper)
            yield Variant(tree, Screen(drawn, self.model))

    def _trials(self, progress: Progress, *, keeps_signs: bool) -> list[Screen]:
        """They show which mistakes can affect the answers, and belong to no student."""
        if keeps_signs not in self._tried:
            screens = self._tried[keeps_signs] = []
            with progress(phrase("trial draws"), _TRIAL_DRAWS) as show:
                for _, screen in islice(self.draws("trial", keeps_signs=keeps_signs), _TRIAL_DRAWS):
                    if screen.unit_flaw is None:
                        self._forms[keeps_signs].update(screen.slips)
                    screens.append(screen)
                    show(len(screens))
        return self._tried[keeps_signs]

    def _plans(self, choices: Collection[int], progress: Progress) -> Iterator[Plan]:
        for keeps_signs in (True, False):
            screens = self._trials(progress, keeps_signs=keeps_signs)
            must_show = frozenset(self._forms[keeps_signs])
            for digits in choices:
                flaws = [screen.flaw(digits, must_show) for screen in screens]
                yield Plan(keeps_signs, digits, must_show, Counter(filter(None, flaws)))

    def _best_plan(self, choices: Collection[int], progress: Progress) -> Plan:
        """The template's own signs and the fewest digits, as far as they make fair variants."""
        plans = []
        for plan in self._plans(choices, progress):
            if plan.fair >= _ENOUGH_FAIR:
                return plan
            plans.append(plan)
        return max(plans, key=lambda plan: plan.fair)

    def _nameless(self, plan: Plan) -> frozenset[Form]:
        trials = self._tried[plan.keeps_signs]
        fair = (each for each in trials if each.flaw(plan.digits, plan.must_show) is None)
        forms = plan.must_show
        for screen in islice(fair, _MOST_FAIR_DRAWS):
            forms = frozenset(form for form in forms if not screen.is_named(form, plan.digits))
            if not forms:
                break
        return forms

    def plan(self, progress: Progress, digits: int | None = None) -> Plan:
        """`digits` are those that the rest of the class has been asked for."""
        asked = digits or self.exercise.digits
        if not self.exercise.vary:
            choices = [asked] if asked else _DIGITS
            fair = (each for each in choices if self._as_typed().flaw(each, ()) is None)
            return Plan(True, next(fair, choices[0]), frozenset(), Counter())
        plan = self._best_plan([asked] if asked else _DIGITS, progress)
        if plan.fair:
            return plan._replace(nameless=self._nameless(plan))
        ((flaw, _),) = plan.flaws.most_common(1)
        cure = flaw.cure
        if (
            asked
            and (finer := self._best_plan(range(asked + 1, asked + len(_DIGITS)), progress)).fair
        ):
            cure = phrase("Set exercise.digits to {digits}.", digits=finer.digits)
        cause = phrase("this template gives no fair variant: {reason}", reason=flaw.reason)
        raise UserError(cause, cure, key=("exercise",))

    def _as_typed(self) -> Screen:
        return Screen(self.template.paper, self.template)

    def _draws_of(self, plan: Plan, student: str) -> Iterator[Variant]:
        if student in self._started:
            return self._started.pop(student)
        return self.draws(f"student {student}", keeps_signs=plan.keeps_signs)

    def start(self, plan: Plan, students: Collection[str]) -> None:
        """Work their first draws a stage at a time, which is quicker than a student at a time."""
        if not self.exercise.vary:
            return
        screens = []
        for student in students:
            draws = self._draws_of(plan, student)
            first = next(draws)
            screens.append(first.screen)
            self._started[student] = chain([first], draws)
        screens = [each for each in screens if not each.plain_flaw(plan.digits)]
        for screen in screens:
            _ = screen.paper.outline
        for screen in screens:
            _ = screen.slips

    def _fair_variants(self, plan: Plan, student: str, taken: Collection[str]) -> Iterator[Variant]:
        draws = self._draws_of(plan, student)
        keeps_rows = False
        for _ in range(self._most_draws):
            variant = next(draws)
            screen = variant.screen
            is_new = screen.givens not in taken and screen.givens != self.template.givens
            if not is_new or screen.flaw(plan.digits, plan.must_show) or screen.lost_point():
                continue
            if screen.character.separable == self.template.character.separable:
                yield variant
            elif not keeps_rows:
                # Among many rows, shuffled targets would hardly ever be separable again.
                keeps_rows = True
                draws = self.draws(f"rows {student}", keeps_signs=plan.keeps_signs, keeps_rows=True)

    def variant(self, plan: Plan, student: str, taken: Collection[str]) -> Variant:
        """`taken` has the givens of the other students."""
        found = Variant(self.tree, self.template)
        if self.exercise.vary:
            found = self._clearest(plan, student, taken)
        exercise = found.tree["exercise"] | {"digits": plan.digits}
        return found._replace(tree=found.tree | {"exercise": exercise})

    def _clearest(self, plan: Plan, student: str, taken: Collection[str]) -> Variant:
        """The first fair one in which the marker names each mistake, or else names the most."""
        candidates = []
        for variant in islice(self._fair_variants(plan, student, taken), _MOST_FAIR_DRAWS):
            forms = plan.must_show - plan.nameless
            nameless = sum(not variant.screen.is_named(form, plan.digits) for form in forms)
            if not nameless:
                return variant
            candidates.append((nameless, variant))
        if candidates:
            return min(candidates, key=lambda candidate: candidate[0])[1]
        cause = phrase(
            "this template has too few fair variants: they ran out after {count:,}",
            count=len(taken),
        )
        hint = phrase(
            "Add to exercise.vary, or type weights that are not 0, with one more decimal place."
        )
        raise UserError(cause, hint, key=("exercise",))

    def for_practice(self, student: str) -> Tree:
        """Nobody is graded on it, so where no draw is fair, a flawed one will do."""
        draws = islice(self.draws(f"student {student}", keeps_signs=True), _TRIAL_DRAWS)
        flawed = []
        for variant in draws:
            if variant.screen.givens == self.template.givens:
                continue
            flaw = variant.screen.flaw(self.exercise.digits or _DIGITS[0], ())
            if (flaw or variant.screen.lost_point()) is None:
                return variant.tree
            flawed.append(variant)
        if not flawed:
            cause = phrase("this config has no numbers to vary")
            hint = phrase("Add to exercise.vary, or type weights that are not 0.")
            raise UserError(cause, hint, key=("exercise",))
        return min(flawed, key=lambda variant: variant.screen.unit_flaw is not None).tree
