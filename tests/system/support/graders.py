"""Every judge that stores submissions, for test_graders.py. A new adapter adds a Site, in a module
of its own, and its lines to GRADERS."""

import functools

from .domjudge_site import DomjudgeSite
from .uva_site import UvaSite
from .ejudge_site import EjudgeSite, RealEjudgeSite

# Each makes a grader_site.Site, or skips the test if it needs a real judge that is not named.
GRADERS = {
    "domjudge-7-team": functools.partial(DomjudgeSite, 7),
    "domjudge-9-writer": functools.partial(DomjudgeSite, 9, "api_reader", "api_writer"),
    "uva": UvaSite,
    "ejudge": EjudgeSite,
    "ejudge-real": RealEjudgeSite,
}
