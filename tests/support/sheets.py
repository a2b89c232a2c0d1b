"""For tests of the readers alone, through the fixture `read`."""

from support.bronze import workbook

BAD = "malformed"


def typed(read):
    return [mark for chunk in read.chunks for mark in chunk.typed.to_pylist()]


def sheet(rows, finish=None):
    return workbook({"a": rows}, finish and (lambda book: finish(book.worksheets()[0])))
