"""The `perception` node's behaviour: frames and events in, histories out. It owns the sessions."""

from __future__ import annotations

from collections.abc import Mapping

from anticipation_ros.core.clock import Pace, to_ns
from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.history import History
from anticipation_ros.core.limits import MAX_RECORDING_S
from anticipation_ros.core.observations import Event, EventKind, Features, Image
from anticipation_ros.core.parts import Segmenter
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.core.status import HEALTHY, Health, Reason, Status, switched_off
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary
from anticipation_ros.pipeline.feed import JUMP_NS, SKEW_NS, Feed
from anticipation_ros.pipeline.pairing import MatcherFactory, NearestMatcher
from anticipation_ros.pipeline.session import Session
from anticipation_ros.pipeline.settings import PerceptionSettings
from anticipation_ros.pipeline.stage import Stage
from anticipation_ros.pipeline.tracks import Tracks

# An event dated back by more than this is taken to be on another clock.
_DATED_BACK_NS = to_ns(3600)
# No span can pass the limit of a history if no session does.
_LONGEST_SESSION_NS = to_ns(MAX_RECORDING_S - 3600)


class PerceptionStage(Stage[PerceptionSettings, History]):
    def __init__(
        self,
        segmenter: Segmenter | None,
        vocabulary: Vocabulary | None,
        endings: Mapping[str, float],
        settings: PerceptionSettings,
        matcher: MatcherFactory = NearestMatcher,
    ) -> None:
        """`vocabulary` is the forecaster's, if there is one: events may name all of it."""
        super().__init__(settings)
        self._segmenter = segmenter if settings.use_segmenter else None
        self._vocabulary = vocabulary or (segmenter.vocabulary if segmenter else None)
        self._endings = endings
        self._session: Session | None = None
        self._sessions = 0
        self._last_start_ns = self._last_stamp_ns = 0
        self._event_offset_ns = 0  # From the node's clock to the events'.
        self._absent_since_ns: int | None = None
        self._source: Feed | None = None
        self._tracks: Tracks | None = None
        if self._vocabulary is None:
            return
        self._events, self._presence = self._listen(Event), self._listen(Human)
        self._events.required = self._presence.required = False
        if self._segmenter:
            self._connect(self._segmenter, self._vocabulary, matcher)

    def _connect(
        self, segmenter: Segmenter, vocabulary: Vocabulary, matcher: MatcherFactory
    ) -> None:
        if strangers := [name for name in segmenter.vocabulary if name not in vocabulary]:
            raise MismatchError(
                f"the segmenter knows {strangers[0]!r} and the forecaster does not: "
                "train both on the same labels"
            )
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
        if self._vocabulary is None:
            return switched_off("the model has neither a segmenter nor a forecaster")
        session, now_ns = self._session, self.now_ns
        source = HEALTHY if self._source is None else (self._tracks or self._source).health(now_ns)
        if session is None:
            if self._absent_ns() is not None:
                return Health(
                    Status.WAITING, Reason.NO_PERSON, f"{self._presence.name} shows nobody"
                )
            if not source.has_data:
                return source
            cause = self._events.trouble(now_ns) or Health(
                reason=Reason.NO_INPUT, text=f"no task has begun on {self._events.name}"
            )
            return cause._replace(status=Status.WAITING)
        if session.frame_ns is None:  # Events alone drive it.
            return self._events.trouble(now_ns) or source._replace(status=Status.OK)
        if source.has_data and not session.familiar:
            return self._unfamiliar(session)
        return (self._events.trouble(now_ns) or source) if source == HEALTHY else source

    def _unfamiliar(self, session: Session) -> Health:
        assert self._source is not None
        stated = all(
            a.spans and a.spans[-1].certain and a.spans[-1].activity != UNKNOWN
            for a in session.accounts()
        )
        status = Status.OK if stated else Status.DEGRADED
        if self._absent_ns() is not None:
            return Health(status, Reason.NO_PERSON, f"{self._presence.name} shows nobody")
        text = f"what comes on {self._source.name} is unlike the segmenter's training data"
        return Health(status, Reason.UNFAMILIAR_INPUT, text)

    def result(self) -> History:
        health, session = self.health(), self._session
        if session:
            if session.frame_ns is None:
                session.reach(self._input_time_ns())
            self._last_stamp_ns = session.stamp_ns
        return History(
            accounts=session.accounts() if session and health.has_data else (),
            stated_done=tuple(session.stated_done) if session else (),
            stamp_ns=self._last_stamp_ns,
            session_start_ns=self._last_start_ns if session else 0,
            session_number=self._sessions,
            activities=self._vocabulary.names if self._vocabulary else (),
            health=health,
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
        if self._gone():
            self._session = None
            return
        if session is None or self._broken(session, stamp_ns) or self._over(session):
            session = Session(stamp_ns)
        session.see(self._segmenter, observation)
        self._adopt(session)

    def _hear(self, event: Event) -> None:
        assert self._vocabulary is not None
        if event.kind is not EventKind.RESET:
            self._vocabulary.index(event.activity)
        event = event._replace(stamp_ns=self._date(event))
        self._absent_since_ns = None
        session = self._session
        if session is None and event.kind is EventKind.DONE and event.activity in self._endings:
            return  # The late end of a task whose session has closed is no part of the next.
        if session is None or event.kind is EventKind.RESET or self._begins_anew(session, event):
            session = Session(event.stamp_ns)
        if event.kind is not EventKind.RESET:
            session.hear(event)
        self._adopt(session)

    def _date(self, event: Event) -> int:
        """Return an event's time on the clock of the session's stamps."""
        if not event.stamp_ns:
            return self._input_time_ns()
        if self._has_frames():
            late_ns = self._input_time_ns() - event.stamp_ns
            return (
                event.stamp_ns if -JUMP_NS <= late_ns <= _DATED_BACK_NS else self._input_time_ns()
            )
        late_ns = self.now_ns - event.stamp_ns
        offset_ns = 0 if -JUMP_NS <= late_ns <= _DATED_BACK_NS else -late_ns
        joins = self._session is not None and event.kind is not EventKind.RESET
        if joins and bool(offset_ns) != bool(self._event_offset_ns):
            return self._input_time_ns()  # One sender's other clock must not cost the history.
        self._event_offset_ns = offset_ns
        return event.stamp_ns

    def _begins_anew(self, session: Session, event: Event) -> bool:
        if not self._has_frames() and not (
            session.start_ns - JUMP_NS
            <= self._input_time_ns()
            <= session.start_ns + _LONGEST_SESSION_NS
        ):
            return True  # The events' clock has jumped.
        # Only a stated ending is sure enough to give up the history at once.
        spans = session.accounts()[0].spans
        return (
            event.kind is EventKind.STARTED
            and event.activity not in self._endings
            and all(span.certain for span in spans[-2:])
            and session.since_task_ended_s(self._endings) is not None
        )

    def _adopt(self, session: Session) -> None:
        if session is not self._session:
            self._session, self._sessions = session, self._sessions + 1
            # A looping bag repeats its stamps, and a session's name must differ from the last.
            name_ns = max(1, session.start_ns)
            self._last_start_ns = name_ns + (name_ns == self._last_start_ns)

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
            self._session = None
        return scene is not None

    def _clock_jumped(self, by_ns: int) -> None:
        super()._clock_jumped(by_ns)
        self._absent_since_ns = None
        if self._session and self._session.frame_ns is None:
            self._session = None

    def _broken(self, session: Session, stamp_ns: int) -> bool:
        """Whether a frame cannot belong to the session, since time has jumped."""
        earliest_ns = session.stamp_ns - SKEW_NS if session.frame_ns is None else session.frame_ns
        return not earliest_ns <= stamp_ns <= session.stamp_ns + to_ns(self.settings.absent_s)

    def _over(self, session: Session) -> bool:
        if session.stamp_ns - session.start_ns > _LONGEST_SESSION_NS:
            return True
        since_s = session.since_task_ended_s(self._endings)
        return since_s is not None and since_s >= self.settings.over_s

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
        return self.now_ns + self._event_offset_ns
