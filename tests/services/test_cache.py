"""The cache keeps what was used last, within its size."""

from grader.services.base.site import Cache


def made_while_getting(cache, keys, room):
    made = []
    for key in keys:
        assert cache.get(key, lambda key=key: made.append(key) or key, room.get) == key
    return "".join(made)


def test_the_least_lately_used_value_makes_way():
    assert made_while_getting(Cache(2), "abacab", dict.fromkeys("abc", 1)) == "abcb"


def test_small_values_share_the_room_of_one():
    assert made_while_getting(Cache(1), "abcdabcd", dict.fromkeys("abcd", 0.25)) == "abcd"


def test_a_large_value_displaces_several():
    assert made_while_getting(Cache(3), "abcXcb", {"a": 1, "b": 1, "c": 1, "X": 2}) == "abcXb"
