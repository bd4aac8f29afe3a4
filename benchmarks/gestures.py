"""A simulated annotator, who turns a post's suggestions into its gold by the editor's gestures.

They read once from left to right, and use no chord and no shortcut such as "every occurrence". Each click, drag or
key press is one action. tests/browser/test_editor.py plays their gestures in Chromium.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from medlabel.text.spans import Span, overlaps
from medlabel.text.tokens import Token, token_range

TWINS = {"SYM": "SD", "SD": "SYM"}


class Gesture(NamedTuple):
    kind: str  # "take" a class in hand by its key, "click", "drag", "flip" by a click on the code, "delete", "finish"
    span: Span | None = None


def snapped(tokens: Sequence[Token], spans: Iterable[Span]) -> list[Span]:
    """Return the spans on whole words, as the pointer would draw them."""
    result: list[Span] = []
    for span in sorted(spans):
        covered = token_range(tokens, span)
        whole = replace(span, start=tokens[covered[0]][0], end=tokens[covered[-1]][1])
        if not (result and overlaps(result[-1], whole)):
            result.append(whole)
    return result


class Annotator:
    def __init__(self) -> None:
        self.hand = ""  # the editor keeps it from post to post

    def gestures(self, tokens: Sequence[Token], suggested: Sequence[Span], gold: Sequence[Span]) -> list[Gesture]:
        shown = {span.mark for span in suggested}
        spurious = [span for span in suggested if not any(overlaps(span, right) for right in gold)]
        made = []
        for span in sorted([*spurious, *(span for span in gold if span.mark not in shown)]):
            if span in spurious:
                made.append(Gesture("delete", span))
            elif (span.start, span.end, TWINS.get(span.label)) in shown:
                made.append(Gesture("flip", span))
            else:
                if self.hand != span.label:
                    self.hand = span.label
                    made.append(Gesture("take", span))
                free_word = (span.start, span.end) in tokens and not any(overlaps(span, other) for other in suggested)
                made.append(Gesture("click" if free_word else "drag", span))
        return [*made, Gesture("finish")]
