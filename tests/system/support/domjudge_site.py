"""The DOMjudge stand-in as a Site."""

from standins.domjudge import Domjudge

from .grader_site import Site


class DomjudgeSite(Site):
    def __init__(self, *arguments, **options):
        super().__init__()
        self.judge = self.enter_context(Domjudge(*arguments, **options))
        self.contest = self.judge.contest
        self.problem = self.contest.problem_id(self.contest.problems[0])
        self.keys = {"adapter": "domjudge", "contest": self.contest.id}
        self.keys |= {key: getattr(self.judge, key) for key in ("url", "username", "password")}

    def source(self, verdict, tag):
        return f"# {tag} runs: AC {'AC' if verdict == 'Accepted' else 'WA'}\n"

    def is_submit(self, call):
        return call.method != "GET"

    def count(self, tag):
        return sum(tag.encode() in each.source for each in self.contest.submissions)

    def set_judging(self, is_on):
        self.contest.is_judging = is_on

    def settle(self):
        self.judge.clock_offset += 180
