"""The Server's clock, which need not agree with the Runner's."""

import time
from dataclasses import dataclass
from datetime import datetime, timezone


@dataclass
class Clock:
    offset: float = 0.0

    def now(self) -> float:
        return time.time() + self.offset


def timestamp(moment: float) -> str:
    """Spells a moment as .NET does, with seven digits of fraction."""
    return datetime.fromtimestamp(moment, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%f0Z")
