"""The UVa stand-in as a Site. It sets both addresses, whose defaults are the public ones."""

from standins.uva import Uva

from .grader_site import Site


class UvaSite(Site):
    sections = {"runner": {"external": True}}
    problem = 100

    def __init__(self):
        super().__init__()
        self.judge = self.enter_context(Uva())
        self.keys = {"adapter": "uva", "submit_interval": "0s"}
        for key in "url", "api_url", "username", "password":
            self.keys[key] = getattr(self.judge, key)

    def job_options(self, problem):
        props = {"type": "uva@1", "uva": {"problemNumber": problem, "specialJudge": False}}
        return {"problem_type": "uva@1", "problem_version_props": props, "external": True}

    def verdict_name(self, verdict):
        return verdict.title().replace(" ", "")

    def source(self, verdict, tag):
        return f"# {tag} verdict={90 if verdict == 'Accepted' else 70}\n"

    def is_submit(self, call):
        return "save_submission" in call.path

    def count(self, tag):
        return sum(tag in each.source for each in self.judge.submissions)

    def set_judging(self, is_on):
        self.judge.holding = not is_on

    def settle(self):
        self.judge.clock_offset += 180
