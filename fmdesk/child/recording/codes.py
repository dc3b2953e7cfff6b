"""The numbers in a recording. The application reads them too."""

# A step is stored as `site * KINDS + kind`.
LINE, CALL, RESUME, RETURN, YIELD, EXCEPTION = range(6)
KINDS = 8

# What a site is. A site is a statement, or the start of a function.
PLAIN, BRANCH, LOOP, FUNCTION = range(4)

# A change to a container. MOVE is a STORE made by a built-in, such as `sort`, that may only be rearranging.
# SIFT takes a heap's item from one place to another, and ROTATE turns a deque to the right.
APPEND, STORE, MOVE, INSERT, DELETE, SIFT, ROTATE, PUT, REMOVE, RESET = range(10)

TEXT = "text"
"""The tag of a long string: see `texts.py`."""

PRINTED = "the output"
"""Among the globals, once the subject has printed: the text of each `print`."""

OUTCOME_SLOT = 0
"""The variable of each frame that holds what it returns, yields or raises."""

UNBOUND = ["opaque", "absent", "(none)"]
PAGE = 256
"""Nodes travel in pages of at most this many, which are decoded only when needed."""
