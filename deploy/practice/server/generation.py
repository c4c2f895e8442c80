"""How the three generations of Server differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Generation:
    holds_claims: bool = True
    matches_tags: bool = True
    signs_registration: bool = True
    requeues_failures: bool = True
    forgives_lost_claims: bool = True
    missing_routes: tuple[str, ...] = ()


GENERATIONS = {
    "0.0": Generation(
        holds_claims=False,
        matches_tags=False,
        signs_registration=False,
        requeues_failures=False,
        forgives_lost_claims=False,
        missing_routes=("release", "leases", "releases"),
    ),
    "0.1": Generation(missing_routes=("leases", "releases")),
    "0.2": Generation(),
}
