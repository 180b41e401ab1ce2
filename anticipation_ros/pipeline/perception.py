"""The `perception` node's behaviour: frames and events in, histories out. It owns the sessions."""

from __future__ import annotations

from collections.abc import Callable

from anticipation_ros.core.clock import Pace, to_ns
from anticipation_ros.core.course import Course
from anticipation_ros.core.errors import InputError, MismatchError
from anticipation_ros.core.evidence import Evidence, Readout
from anticipation_ros.core.history import History
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.observations import Event, EventKind, Features, Image
from anticipation_ros.core.parts import Segmenter, SegmenterSession
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.core.status import HEALTHY, Health, Reason, Status, switched_off
from anticipation_ros.core.vocabulary import RESERVED, Vocabulary, task_index
from anticipation_ros.pipeline.belief.belief import Belief
from anticipation_ros.pipeline.belief.transitions import Transitions
from anticipation_ros.pipeline.event_clock import EventClock
from anticipation_ros.pipeline.feed import SKEW_NS, Feed
from anticipation_ros.pipeline.following import aligned, columns_of
from anticipation_ros.pipeline.pairing import MatcherFactory, NearestMatcher
from anticipation_ros.pipeline.session import Session
from anticipation_ros.pipeline.settings import PerceptionSettings
from anticipation_ros.pipeline.stage import Stage
from anticipation_ros.pipeline.tracks import Tracks

_LATEST_NS = to_ns(3600)  # An event that is dated further back is on another clock.
_RETRACT = EventKind.RETRACT


class PerceptionStage(Stage[PerceptionSettings, History]):
    def __init__(
        self,
        segmenter: Segmenter | None,
        course: Course | None,
        settings: PerceptionSettings,
        matcher: MatcherFactory = NearestMatcher,
        *,
        waits: bool = True,
        report: Callable[[str], object] = lambda _: None,
        model_name: str = "MODEL",
    ) -> None:
        """Without `waits`, an image network is fetched in the background, and `report` told how."""
        super().__init__(settings)
        self._segmenter = segmenter if settings.use_segmenter else None
        if course is None and segmenter:
            course = MarkovChain(segmenter.vocabulary.own, {}, {})
        self._model = Transitions(course) if course else None
        self._waits, self._report, self._model_name = waits, report, model_name
        self._pending = ""
        self._session: Session | None = None
        self._recogniser: SegmenterSession | None = None
        self._sessions = self._last_stamp_ns = 0
        self._named: tuple[Session | None, int] = None, 0  # The run that `_name_ns` names.
        self._name_ns = 0
        self._clock = EventClock()
        self._closed_ns = 0  # Events from before this belong to a session that is gone.
        self._unfinished = ""  # What was under way when that session ended by itself.
        self._first_event: Event | None = None
        self._absent_since_ns: int | None = None
        self._source: Feed | None = None
        self._tracks: Tracks | None = None
        if self._model is None:
            return
        self._events, self._presence = self._listen(Event), self._listen(Human)
        self._events.required = self._presence.required = False
        if self._segmenter:
            self._connect(self._segmenter, self._model.vocabulary, matcher)

    def _connect(
        self, segmenter: Segmenter, vocabulary: Vocabulary, matcher: MatcherFactory
    ) -> None:
        if strangers := [name for name in segmenter.vocabulary if name not in vocabulary]:
            raise MismatchError(
                f"the segmenter knows {strangers[0]!r} and the forecaster does not: "
                "train both on the same labels"
            )
        self._columns = columns_of(segmenter, vocabulary)
        if segmenter.track_format:
            feeds = self._presence, self._listen(Objects)
            self._tracks = Tracks(
                feeds, segmenter.track_format, segmenter.rate_hz, self.settings, matcher
            )
            self._source, self._presence.required = self._presence, True
        else:
            kind = Image if segmenter.source == "images" else Features
            self._source = self._listen(kind, max(self.settings.timeout_s, 2 / segmenter.rate_hz))
            self._pace = Pace(segmenter.rate_hz)

    def health(self) -> Health:
        if self._model is None:
            return switched_off("the model has neither a segmenter nor a forecaster")
        session, now_ns, events = self._session, self.now_ns, self._events
        source = HEALTHY if self._source is None else (self._tracks or self._source).health(now_ns)
        if self._pending and source.has_data:
            source = Health(Status.WAITING, Reason.NO_INPUT, self._pending)
        nobody = self._absent_ns() is not None and Health(
            Status.WAITING, Reason.NO_PERSON, f"{self._presence.name} shows nobody"
        )
        caveat = events.trouble(now_ns) or self._clock.caveat(now_ns, events.name)
        if session is None:
            if nobody or not source.has_data:
                return nobody or source
            text = f"no task has begun on {events.name}"
            return (caveat or Health(reason=Reason.NO_INPUT, text=text))._replace(
                status=Status.WAITING
            )
        belief, evidence = session.belief, session.evidence
        lost = belief.unknown_from_s(session.now_s) is not None
        if session.frame_ns is None:  # Events alone drive it.
            if lost:
                text = f"{events.name} has been silent for far longer than the step should take"
                return Health(Status.DEGRADED, Reason.INPUT_STOPPED, text)
            return caveat or source._replace(status=Status.OK)
        if not source.has_data or (self._tracks and self._tracks.fault):
            return source
        assert self._source is not None
        fault = evidence.health
        if fault == HEALTHY and belief.probabilities.argmax() == self._model.unknown:
            text = "the person does something that the model was not taught, or nothing at all"
            fault = Health(Status.DEGRADED, Reason.UNFAMILIAR_INPUT, text)
        if fault == HEALTHY:
            return (caveat or source) if source == HEALTHY else source
        stated = belief.stated not in (None, self._model.unknown) and not lost
        fault = nobody or fault._replace(text=f"on {self._source.name}, {fault.text}")
        return fault._replace(status=Status.OK if stated else Status.DEGRADED)

    def result(self) -> History:
        session, model = self._session, self._model
        if session:
            if session.frame_ns is None:
                session.reach(self._input_time_ns())
            self._last_stamp_ns = session.stamp_ns
        health = self.health()
        summary = session.summary() if session and health.has_data else None
        return History(
            accounts=summary.accounts if summary else (),
            stated_done=session.stated_done if session else (),
            stamp_ns=self._last_stamp_ns,
            session_start_ns=self._name_ns if session else 0,
            session_number=self._sessions,
            activities=model.vocabulary.names if model else (),
            health=health,
            tasks=model.tasks if model else (),
            task_probabilities=summary.task_probabilities if summary else (),
        )

    def _take(self, value: Image | Features | Human | Objects | Event, feed: Feed) -> bool:
        if isinstance(value, Event):
            self._hear(value)
            feed.accept(value.stamp_ns, self.now_ns)
            return True
        if isinstance(value, Human | Objects):
            return self._take_track(value, feed)
        feed.jumped(value.stamp_ns)
        # A vector of the wrong size goes on to be refused, even where it would be skipped.
        if not self._pace.due(value.stamp_ns) and self._fits(value):
            feed.skipped += 1
            feed.accept(value.stamp_ns, self.now_ns)
            return False
        self._see(value)  # A bad frame raises here, and leaves its turn to the next.
        self._pace.admits(value.stamp_ns)
        feed.accept(value.stamp_ns, self.now_ns)
        return True

    def _fits(self, frame: Image | Features) -> bool:
        assert self._segmenter is not None
        return isinstance(frame, Image) or len(frame.vector) == self._segmenter.feature_size

    def _take_track(self, track: Human | Objects, feed: Feed) -> bool:
        scenes = list(self._tracks.take(track, self.now_ns)) if self._tracks else []
        if isinstance(track, Human):
            feed.accept(track.stamp_ns, self.now_ns)
            if track.present:
                self._absent_since_ns = None
            elif self._absent_since_ns is None:
                self._absent_since_ns = self.now_ns
        for scene in scenes:
            self._see(scene)
        return bool(scenes)

    def _see(self, observation: Image | Features | Scene) -> None:
        assert self._segmenter is not None
        session, stamp_ns = self._session, observation.stamp_ns
        pending = self._segmenter.pending(wait=self._waits)
        if (pending := pending.replace("MODEL`", f"{self._model_name}`")) != self._pending:
            self._pending = pending
            self._report(pending or "the image network is ready")
        if pending:
            return
        if self._gone():
            self._close()
            return
        if session and (self._broken(session, stamp_ns) or self._over(session)):
            session = None
        recogniser = (session and self._recogniser) or self._segmenter.start()
        if self._tracks and self._tracks.fault:
            evidence = Evidence(health=self._tracks.fault, blind=True)
        else:
            evidence = recogniser.push(observation)  # A bad frame raises, and changes nothing.
        if session is None:
            self._closed_ns = min(self._closed_ns, stamp_ns)
            session = self._open(stamp_ns)
        self._recogniser = recogniser
        session.see(stamp_ns, aligned(evidence, self._columns), progress=self._absent_ns() is None)
        self._name(session)

    def _hear(self, event: Event) -> None:
        model, session, kind = self._model, self._session, event.kind
        assert model is not None
        if kind is EventKind.TASK:
            task_index(model.tasks, event.activity)
        elif kind is not EventKind.RESET and event.activity not in model.tasks * (kind is _RETRACT):
            model.vocabulary.index(event.activity)
        leads = not self._has_frames()
        if leads and event == self._first_event and self._events.stamp_ns != event.stamp_ns:
            self._close()  # A bag of events has looped, on a clock that has not.
            session, self._closed_ns = None, 0
        since_ns = session.origin_ns if session and leads else None
        stamp_ns = self._clock.date(
            event.stamp_ns, self.now_ns, self._input_time_ns(), since_ns, leads=leads
        )
        if 0 < self._closed_ns - stamp_ns <= _LATEST_NS and kind is not _RETRACT:
            raise InputError(f"a {kind.name} is stamped before the session began")
        if session is None and kind is _RETRACT:
            raise InputError(f"there is no event about {event.activity!r} to withdraw")
        self._absent_since_ns = None
        if session is None and kind is EventKind.DONE and event.activity == self._unfinished:
            return  # The late end of a task whose session has closed is no part of the next.
        if kind is EventKind.RESET:
            self._closed_ns = stamp_ns
        if session is None or kind is EventKind.RESET:
            if session is None or self._first_event is None:
                self._first_event = event if event.stamp_ns else None
            session = self._open(stamp_ns)
        if kind is not EventKind.RESET:
            session.hear(event._replace(stamp_ns=stamp_ns))
        self._name(session)

    def _open(self, stamp_ns: int) -> Session:
        assert self._model is not None
        readout = self._segmenter.readout if self._segmenter else Readout()
        belief = Belief.start(self._model, readout, self.settings.absent_s)
        self._session, self._recogniser = Session(belief, stamp_ns), None
        return self._session

    def _close(self) -> None:
        if session := self._session:
            steps = [s.activity for s in session.summary().accounts[0].spans]
            self._unfinished = next((s for s in reversed(steps) if s not in RESERVED), "")
            self._closed_ns = session.stamp_ns
        self._session = None

    def _name(self, session: Session) -> None:
        if (session, session.start_ns) != self._named:
            self._named, self._sessions = (session, session.start_ns), self._sessions + 1
            # A looping bag repeats its stamps, and a session's name must differ from the last.
            name_ns = max(1, session.start_ns)
            self._name_ns = name_ns + (name_ns == self._name_ns)

    def _wait(self) -> bool:
        scene = self._tracks.overdue(self.now_ns) if self._tracks else None
        if scene:
            self._see(scene)
        session = self._session
        if session is None:
            return False
        if session.frame_ns is None:
            session.reach(self._input_time_ns())
            ended = self._over(session)
        else:
            assert self._source is not None
            ended = (self._source.silent_ns(self.now_ns) or 0) > to_ns(self.settings.absent_s)
        if ended or self._gone():
            self._close()
        return scene is not None

    def _clock_jumped(self, by_ns: int) -> None:
        super()._clock_jumped(by_ns)
        if self._session and self._session.frame_ns is None:
            self._session = None
        self._absent_since_ns, self._closed_ns = None, 0

    def _broken(self, session: Session, stamp_ns: int) -> bool:
        """Whether a frame cannot belong to the session, since time has jumped."""
        earliest_ns = session.stamp_ns - SKEW_NS if session.frame_ns is None else session.frame_ns
        return not earliest_ns <= stamp_ns <= session.stamp_ns + to_ns(self.settings.absent_s)

    def _over(self, session: Session) -> bool:
        since_s = session.belief.over_since_s
        return since_s is not None and session.now_s - since_s >= self.settings.over_s

    def _absent_ns(self) -> int | None:
        """For how long a working tracker has seen nobody."""
        if self._absent_since_ns is None or not self._presence.fresh(self.now_ns):
            return None
        return self.now_ns - self._absent_since_ns

    def _gone(self) -> bool:
        return (self._absent_ns() or 0) > to_ns(self.settings.absent_s)

    def _has_frames(self) -> bool:
        """Whether the sensor's clock, and not the events', is the session's."""
        if self._source is None:
            return False
        return self._source.fresh(self.now_ns) or bool(
            self._session and self._session.frame_ns is not None
        )

    def _input_time_ns(self) -> int:
        source = self._source
        if source and self._has_frames():
            return (source.stamp_ns or 0) + (source.silent_ns(self.now_ns) or 0)
        return self.now_ns + self._clock.offset_ns
