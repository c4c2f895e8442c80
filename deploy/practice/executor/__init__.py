"""The parts of the practice judge, which is not fit for contests."""


class JudgeFault(Exception):
    """The judge could not do its work. This says nothing about the submitted program."""
