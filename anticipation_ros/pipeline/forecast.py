"""The `forecast` node's behaviour: histories and outlooks in, forecasts out."""

from __future__ import annotations

import math
from dataclasses import replace

from anticipation_ros.core.clock import Pace, to_ns, to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import Account, History
from anticipation_ros.core.outlook import Outlook, ShortRange
from anticipation_ros.core.parts import Forecaster
from anticipation_ros.core.status import HEALTHY, Health, Reason, Status, switched_off
from anticipation_ros.core.vocabulary import RESERVED, Vocabulary
from anticipation_ros.pipeline.feed import JUMP_NS, SKEW_NS, Feed
from anticipation_ros.pipeline.settings import ForecastSettings
from anticipation_ros.pipeline.stage import Stage, session_seed

# For how long a forecast is DEGRADED after a lost history. It carries the reason for the session.
_MOURNING_NS = to_ns(30)
# After this many periods of the rate, no input is waited for.
_LATE_PERIODS = 1.5
_HANDS_LAST_NS = to_ns(1.0)  # An older outlook no longer sways the rollouts.


class ForecastStage(Stage[ForecastSettings, Forecast]):
    def __init__(
        self, forecaster: Forecaster | None, model_hash: str, settings: ForecastSettings
    ) -> None:
        super().__init__(settings)
        self._forecaster = forecaster if settings.use_activities else None
        self._vocabulary = forecaster.vocabulary if forecaster else Vocabulary(())
        self._tasks = forecaster.tasks if forecaster else ()
        self._model_hash = model_hash
        self._history, self._outlook = History(), Outlook()
        self.shown: tuple[History, Forecast | None] = self._history, None  # The last result.
        self._last_seen = self._history  # The newest history that had accounts.
        self._lost_session_ns: int | None = None
        self._unsent = False
        self._drawn: tuple[object, Forecast] | None = None
        if self._forecaster:
            self._listen(History)
        if settings.use_interactions:
            self._listen(Outlook)
        self.configure(settings)

    def configure(self, settings: ForecastSettings) -> None:
        """Change the settings that are marked as live."""
        settings.check_grid(len(self._vocabulary))
        self.settings, self._pace = settings, Pace(settings.rate_hz)

    def health(self) -> Health:
        if not self._forecaster:
            cause = (
                "the model has no forecaster"
                if self.settings.use_activities
                else "use_activities is false"
            )
            return switched_off(cause)
        health = self._passed_on(self._history)
        if health.status is Status.OK and self._history.session_start_ns == self._lost_session_ns:
            recent = self._history.stamp_ns - self._history.session_start_ns < _MOURNING_NS
            text = "the recogniser restarted in mid-task, and what was done before is lost"
            return Health(Status.DEGRADED if recent else Status.OK, Reason.HISTORY_LOST, text)
        return health

    def short_range_health(self) -> Health:
        if not self.settings.use_interactions:
            return switched_off("use_interactions is false")
        health = self._passed_on(self._outlook)
        if health.has_data and self._two_clocks():
            apart_s = abs(to_s(self._outlook.stamp_ns - self._history.stamp_ns))
            names = " and ".join(feed.name for feed in self.feeds.values())
            return Health(
                Status.DEGRADED,
                Reason.CLOCK_SKEW,
                f"the stamps on {names} are {apart_s:.0f} s apart",
            )
        return health

    def heartbeat_s(self) -> float:
        """While there is input, a low rate is not undone by heartbeats."""
        flowing = self.health().has_data or self.short_range_health().has_data
        return max(self.settings.heartbeat_s, flowing * _LATE_PERIODS / self.settings.rate_hz)

    def result(self) -> Forecast:
        health, stamp_ns, history = self.health(), self._stamp_ns(), self._history
        if health.has_data:
            forecast = self._draw(to_s(stamp_ns - history.stamp_ns))
        else:
            forecast = Forecast.empty(
                self._vocabulary, self.settings.horizon_s, self.settings.time_step_s, self._tasks
            )
        self._unsent = False
        forecast = replace(
            forecast,
            stamp_ns=stamp_ns,
            session_start_ns=history.session_start_ns,
            model_hash=self._model_hash,
            health=health,
            short_range=self._short_range(stamp_ns),
        )
        self.shown = history, forecast
        return forecast

    def _take(self, value: History | Outlook, feed: Feed) -> bool:
        last = self._history if isinstance(value, History) else self._outlook
        new_session = False
        if isinstance(value, History):
            self._check(value)
            new_session = value.session_start_ns != self._history.session_start_ns
        if (
            value.health.has_data
            and not new_session
            and 0 < last.stamp_ns - value.stamp_ns <= JUMP_NS
        ):
            raise InputError("a stamp is out of order")
        urgent = new_session or value.health[:2] != last.health[:2] or not feed.fresh(self.now_ns)
        feed.accept(value.stamp_ns if value.health.has_data else self.now_ns, self.now_ns)
        if isinstance(value, History):
            news = value.accounts != self._history.accounts
            # At one stamp, only an event changes anything.
            same_time = value.stamp_ns == last.stamp_ns
            urgent |= same_time and (
                news or value.task_probabilities != self._history.task_probabilities
            )
            urgent |= value.stated_done != self._history.stated_done
            self._notice_restart(value)
            self._history = value
        else:
            news, self._outlook = False, value
        if not (news or urgent or value.stamp_ns != last.stamp_ns):
            return False  # A heartbeat.
        self._unsent = True
        if self._pace.admits(self._stamp_ns()) or urgent:
            return True
        feed.skipped += 1
        return False

    def _wait(self) -> bool:
        # Input that came too soon after the last forecast, and that nothing has followed.
        waited_ns = self.now_ns - (self._sent_ns or 0)
        return self._unsent and waited_ns >= to_ns(_LATE_PERIODS / self.settings.rate_hz)

    def _state(self) -> object:
        return self.health()[:2], self.short_range_health()[:2]

    def _needs_stamp(self, value: History | Outlook) -> bool:
        return value.health.has_data

    def _check(self, history: History) -> None:
        named = {span.activity for account in history.accounts for span in account.spans}
        for name in named.union(history.stated_done):
            self._vocabulary.index(name)

    def _notice_restart(self, history: History) -> None:
        """A recogniser that counts from 1 again has restarted, and lost any task under way."""
        if not history.health.has_data:
            if history.session_number and not history.session_start_ns:
                self._last_seen = History()  # It ended the session itself.
            return
        last, self._last_seen = self._last_seen, history
        if (
            0 < history.session_number <= last.session_number
            and history.session_start_ns > last.session_start_ns
            and last.accounts
            and (
                last.stated_done or any(s.activity not in RESERVED for s in last.accounts[0].spans)
            )
        ):
            self._lost_session_ns = history.session_start_ns

    def _passed_on(self, value: History | Outlook) -> Health:
        """The link's health if it is down, and else what the sender says of itself."""
        feed = self.feeds[type(value)]
        link = feed.health(self.now_ns)
        return value.health if link.has_data and value.health != HEALTHY else link

    def _two_clocks(self) -> bool:
        return (
            self.health().has_data
            and abs(self._outlook.stamp_ns - self._history.stamp_ns) > SKEW_NS
        )

    def _stamp_ns(self) -> int:
        """The time of the newest observation in use."""
        long, short = self.health().has_data, self.short_range_health().has_data
        if long and (not short or self._two_clocks()):
            return self._history.stamp_ns
        if short and not long:
            return self._outlook.stamp_ns
        return max(self._history.stamp_ns, self._outlook.stamp_ns)

    def _draw(self, later_s: float) -> Forecast:
        assert self._forecaster is not None
        history = self._history
        accounts = _extended(history.accounts, later_s) or (Account(1.0, ()),)
        told = history.stated_done, history.task_probabilities
        timely = history.stamp_ns + to_ns(later_s) - self._outlook.stamp_ns <= _HANDS_LAST_NS
        hands = self._outlook if timely and self.short_range_health().status is Status.OK else None
        key = accounts, told, history.session_start_ns, self.settings, hands
        if self._drawn is None or self._drawn[0] != key:
            if accounts != history.accounts:
                history = replace(history, accounts=accounts)
            seed = session_seed(self.settings.seed, history.session_start_ns)
            self._drawn = key, self._forecaster.forecast(history, self.settings, seed, hands)
        return self._drawn[1]

    def _short_range(self, stamp_ns: int) -> ShortRange:
        health, outlook = self.short_range_health(), self._outlook
        known = outlook.stamp_ns or health.has_data
        age_s = (
            to_s(stamp_ns - outlook.stamp_ns)
            if known and outlook.stamp_ns <= stamp_ns
            else math.nan
        )
        return (
            outlook.summary(age_s)._replace(health=health)
            if health.has_data
            else ShortRange(health, age_s)
        )


def _extended(accounts: tuple[Account, ...], by_s: float) -> tuple[Account, ...]:
    """Return the accounts a little later, with nothing new having happened."""
    return tuple(
        Account(weight, (*spans[:-1], spans[-1]._replace(duration_s=spans[-1].duration_s + by_s)))
        if spans and by_s
        else Account(weight, spans)
        for weight, spans in accounts
    )
