"""Reads the totals that `explain` prints."""

import re


def _number(pattern, explanation):
    return int(re.search(pattern, explanation, re.MULTILINE)[1].replace(",", ""))


def total(explanation, title):
    return _number(rf"^{title}: ([\d,]+)", explanation)


def stored_bytes(explanation):
    return _number(r"^stored intermediates: \d+ \(([\d,]+) bytes", explanation)
