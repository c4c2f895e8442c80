"""The names of the Server's routes, which faults and the record of calls use."""

import re

API_PREFIX = "/api/v1"
UNKNOWN = "unknown"

_ID = r"(?P<id>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"

ROUTES = {
    "health": "GET /health",
    "register": "POST /runner/register",
    "challenge": "POST /runner/auth/challenge",
    "token": "POST /runner/auth/token",
    "claim": "POST /runner/jobs/claim",
    "lease": f"POST /runner/jobs/{_ID}/lease",
    "leases": "POST /runner/jobs/leases",
    "progress": f"POST /runner/jobs/{_ID}/progress",
    "release": f"POST /runner/jobs/{_ID}/release",
    "releases": "POST /runner/jobs/releases",
    "download": f"GET /runner/files/{_ID}",
    "upload": "POST /runner/files",
    "attach": f"POST /runner/jobs/{_ID}/files",
    "attach_to_runner": "POST /runner/files/attach",
    "report": f"POST /runner/jobs/{_ID}/report",
    "trial_claim": "POST /runner/trials/claim",
    "trial_lease": f"POST /runner/trials/{_ID}/lease",
    "trial_report": f"POST /runner/trials/{_ID}/report",
    "heartbeat": "POST /runner/heartbeat",
    "sign_in": "POST /identity/login",
    "submission": f"GET /submissions/{_ID}",
    "rejudge": f"POST /submissions/{_ID}/rejudge",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in ROUTES.items()}


def find_route(method: str, path: str) -> tuple[str, str]:
    """The route's name, and the id in its path or ""."""
    if path.startswith(API_PREFIX):
        line = f"{method} {path.removeprefix(API_PREFIX)}"
        for name, pattern in _PATTERNS.items():
            if match := pattern.fullmatch(line):
                return name, match.groupdict().get("id", "")
    return UNKNOWN, ""
