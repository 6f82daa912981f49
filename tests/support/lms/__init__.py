"""Learning platforms to test against, on loopback. Nothing here imports the code under test.

`strict.StrictLms` is our own, with Moodle's or Canvas's habits; `edx.OpenEdx` is the real code.
Each one's `install(tool_url)` gives a Registration, and `start_url(...)` a page that begins a
launch: give that to a browser, or to `visitor.visit`.
"""
