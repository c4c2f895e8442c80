"""When gateways were away and Redis may have lost writes. The audit's excuses rest on it."""

import math
import time
from dataclasses import dataclass, field
from datetime import datetime, timezone


@dataclass
class Spell:
    subject: str  # a replica, "redis", or the target of a fault
    what: str  # "dead", "stopped" or "frozen"; for Redis "forgetting"; "struck" for a fault;
    # "held" for a package's checksum
    began: float = field(default_factory=time.monotonic)
    ended: float = math.inf

    def end(self) -> None:
        self.ended = time.monotonic()


class Timeline:
    def __init__(self) -> None:
        self._spells: list[Spell] = []

    def begin(self, subject: str, what: str) -> Spell:
        spell = Spell(subject, what)
        self._spells.append(spell)
        return spell

    def between(self, first: float, last: float, *whats: str, subject: str = "") -> list[Spell]:
        return [
            spell
            for spell in self._spells
            if spell.what in whats and subject in ("", spell.subject)
            and spell.began <= last and spell.ended >= first
        ]

    @staticmethod
    def clock_time(moment: float) -> str:
        """As in the gateways' logs."""
        wall = datetime.fromtimestamp(time.time() - time.monotonic() + moment, timezone.utc)
        return wall.time().isoformat("milliseconds")
