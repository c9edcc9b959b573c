"""All that one config may ask of a student, topic by topic."""

from collections.abc import Sequence

from nnctl.classroom.graph_paper import GraphPaper
from nnctl.classroom.marking.answers import Answer
from nnctl.classroom.marking.graph_topic import GraphTopic
from nnctl.classroom.marking.mistake_book import MistakeBook
from nnctl.classroom.marking.size_topic import SizeTopic
from nnctl.classroom.marking.step_topic import StepTopic
from nnctl.classroom.marking.topic import Topic
from nnctl.classroom.paper import Paper
from nnctl.config.sections import Config, Exercise
from nnctl.errors import UserError
from nnctl.layers.protocol import Layer


class Assignment:
    """There is no `step` where only sizes are asked for, which need no data and no weights."""

    def __init__(
        self,
        config: Config,
        layers: Sequence[Layer],
        step: Paper | None = None,
        graph: GraphPaper | None = None,
    ) -> None:
        self.config = config
        self.exercise = config.exercise or Exercise()
        self.step = step
        self.sizes = SizeTopic(layers, self.exercise.follow_through)
        self._step_topics = [StepTopic(step)] if step else []
        self.topics: list[Topic] = [self.sizes, *self._step_topics]
        self.graph = graph
        if graph:
            self.topics = [GraphTopic(graph)]
        self.asked = self._asked()

    @classmethod
    def of_step(cls, step: Paper) -> "Assignment":
        return cls(step.config, step.steps[step.first].layers, step)

    def prepare(self, book: MistakeBook) -> None:
        """Write its lines ahead of the marking. The question's other variants share `book`."""
        for topic in self._step_topics:
            topic.judge.diagnoser.book = book
            topic.paper.take_order_from(book.first_like(topic.paper))

    def topic_of(self, name: str) -> Topic:
        return next((topic for topic in self.topics if topic.claims(name)), self.topics[-1])

    def key_of(self, answer: Answer) -> str:
        return self.topic_of(answer.name).require(answer)

    def asked_of(self, topic: Topic) -> dict[str, float]:
        return {key: points for key, points in self.asked.items() if self.topic_of(key) is topic}

    def _asked(self) -> dict[str, float]:
        """The points of `exercise.ask`, by key."""
        try:
            return {self.key_of(Answer(name)): each for name, each in self.exercise.points.items()}
        except UserError as error:
            error.problems = [each._replace(key=("exercise", "ask")) for each in error.problems]
            raise
