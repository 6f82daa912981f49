"""Spares a long-running process most of the garbage collector's work."""

import gc

# Python's 700 new objects would start a collection every few requests.
_COLLECT_AFTER = 10_000


def settle_in() -> None:
    """Call it once everything is loaded, and before any fork.

    A collection that visited what is loaded by now would be slow, and unshare its pages.
    """
    gc.freeze()
    gc.set_threshold(_COLLECT_AFTER)
