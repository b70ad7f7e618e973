"""Converts the names of monsters and targets between English singulars and plurals."""

# (plural suffix, singular suffix). A word may match several, so callers compare each result with known names.
_SUFFIX_PAIRS = (
    ("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"), ("i", "us"), ("ae", "a"),
    ("a", "um"), ("ices", "ex"), ("ices", "ix"), ("nges", "nx"), ("pes", "ps"), ("es", "is"), ("oxen", "ox"),
    ("mice", "mouse"), ("lice", "louse"), ("geese", "goose"), ("children", "child"), ("people", "person"),
    ("teeth", "tooth"), ("feet", "foot"), ("djinn", "djinni"), ("efreet", "efreeti"),
)  # fmt: skip
# (singular suffix, plural suffix). The first match applies; the default is to append "s".
_PLURAL_SUFFIXES = (
    ("human", "humans"), ("shaman", "shamans"), ("man", "men"), ("folk", "folk"), ("fish", "fish"), ("sheep", "sheep"),
    ("deer", "deer"), ("dead", "dead"), ("drow", "drow"), ("mouse", "mice"), ("goose", "geese"), ("child", "children"),
    ("lf", "lves"), ("arf", "arves"), ("thief", "thieves"), ("ay", "ays"), ("ey", "eys"), ("oy", "oys"), ("y", "ies"),
    ("ss", "sses"), ("us", "uses"), ("s", "s"), ("x", "xes"), ("sh", "shes"), ("ch", "ches"),
)  # fmt: skip


def format_plural(name: str) -> str:
    """Return the plural of the lowercase `name`, inflecting its last word or the word before `of`."""
    head, separator, tail = name.partition(" of ")
    singular, plural = next((pair for pair in _PLURAL_SUFFIXES if head.endswith(pair[0])), ("", "s"))
    return f"{head.removesuffix(singular)}{plural}{separator}{tail}"


def list_singular_forms(search_key: str) -> list[str]:
    """Return the candidate singulars of `search_key`, a lowercase name. `search_key` itself is not included.

    The plural is the last word, as in `dire wolves`, or the word before `of`, as in `swarms of rats`.
    """
    head, separator, tail = search_key.partition(" of ")
    forms = [f"{form}{separator}{tail}" for form in _replace_plural_suffix(head)]
    return [*forms, *_replace_plural_suffix(search_key)] if separator else forms


def _replace_plural_suffix(text: str) -> list[str]:
    forms = (text.removesuffix(plural) + singular for plural, singular in _SUFFIX_PAIRS if text.endswith(plural))
    return [form for form in forms if form]
