"""What names say: those of fields and variables, and the layouts that a contract spells out."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from fmdesk.geometry.figures import BOX, CIRCLE, PATH, POINT, RING, SEGMENT, TRIANGLE

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_LONGEST_CODE_LINE = 200
_PLURALS = (
    ("(?<=vert)ices", "ex"),
    ("ies", "y"),
    ("((?<=ie|ea)|(?<=l))ves", "f"),
    ("(((?<=ss|ch|sh)|(?<=x))es|(?<!s)s)", ""),
)
_NOUNS = {
    POINT: "point pt centroid site anchor seed particle landmark coordinate coord vertex vertices vert"
    " waypoint location city cities station star",
    BOX: "box boxe bbox bboxe rect rectangle aabb mbr viewport bound bounding window square envelope",
    CIRCLE: "circle disc disk ball",
    SEGMENT: "segment seg capsule chord",
    TRIANGLE: "triangle tri",
    RING: "ring polygon poly shell hole outline contour exterior interior footprint hull cycle multipolygon"
    " loop fence geofence quadrilateral",
    PATH: "polyline linestring path route track trajectory stroke trail trace bezier spline line curve chain"
    " walk",
}
_PHRASES = {
    "closed (?:curve|path|polyline|chain|line|route|track)": "ring",
    r"(?:corners|vertices) of (?:\w+ ){1,3}in order": "ring",
    "control polygon|polygonal (?:chain|path|line)": "path",
    "line[ -]segment": "segment",
    "ring.?buffer|(?:hash|token).ring|segment.tree|(?:floating|fixed|decimal|code).point": "thing",
    "(?:time|sliding).window|(?:upper|lower).bound|least.square|file.path|line.number": "thing",
    "(?:csv|text|log|input|source).line|(?:in|by|along) a straight.line|straight.line distance": "thing",
}
_FORM_OF = {noun: form for form, nouns in _NOUNS.items() for noun in nouns.split()}
GEOMETRY_WORDS = (
    "polygon polyline quadtree rectangle rect circle triangle aabb bbox collinear convex euclidean centroid"
    " clockwise planar spatial geometry geojson wkt bvh broadphase gis coordinate ray hull manhattan"
    " linestring"
)
PLAIN_NOUNS = (
    "point pt box boxe bbox bboxe rect rectangle aabb mbr viewport circle disc segment capsule triangle"
    " ring polygon poly multipolygon polyline linestring vertices hull bezier"
)
"""The nouns that seldom mean anything but geometry."""
SPATIAL_WORDS = (
    "overlap overlapping intersect intersecting intersection touch touching collide collision contact"
    " nearest closest inside corner position tile pixel plane axis axes centre center rotate rotated winding"
    " area distance detection iou edge side move hit shape"
)
"""These do not show that a contract is about geometry, but one that has none of them seldom is."""
QUERY_WORDS = "q qs query queries range window search probe view viewport target area clip mover"
WORLD_WORDS = "world bound boundary extent root universe domain arena"


@lru_cache(maxsize=2048)
def words(text: str) -> frozenset[str]:
    """In lower case, and also without a plural's s."""
    found = {word.lower() for word in _WORD.findall(text)}
    return frozenset(
        found | {word.removesuffix("s") for word in found if len(word) > 3} | set(map(singular, found))
    )


def singular(word: str) -> str:
    for plural, one in _PLURALS if len(word) > 3 else ():
        if (found := re.subn(f"{plural}$", one, word))[1]:
            return found[0]
    return word


@lru_cache(maxsize=32)
def code_of(source: str) -> str:
    """Without its long lines, which are fixtures."""
    return "\n".join(line for line in source.splitlines() if len(line) < _LONGEST_CODE_LINE)


def hinted(name: object, hints: str) -> bool:
    return isinstance(name, str) and not words(name[:5000]).isdisjoint(_listed(hints))


@lru_cache(maxsize=256)
def _listed(hints: str) -> frozenset[str]:
    return frozenset(hints.split())


@lru_cache(maxsize=2048)
def forms_named(text: str) -> tuple[str, ...]:
    """The forms that the text has nouns for, in its order."""
    for phrase, noun in _PHRASES.items():
        text = re.sub(rf"(?i)\b(?:{phrase})", noun, text)
    found = [word.lower() for word in _WORD.findall(text)]
    if " " in text and not hinted(text, "polygon ring shell outer exterior outline boundary"):
        found = [word for word in found if word not in ("hole", "holes")]  # It may be drilled, or played.
    forms = (_FORM_OF.get(word) or _FORM_OF.get(word.removesuffix("s")) for word in found)
    return tuple(dict.fromkeys(filter(None, forms)))


class Sense(NamedTuple):
    """What a name says of a number. Either part is empty where it says nothing."""

    axis: str = ""
    kinds: tuple[str, ...] = ()


_KINDS = {
    "low": r"min|mins|minimum|lo|low|lower|ll|bl|sw|mn",
    "high": r"max|maxs|maximum|hi|high|upper|ur|tr|ne|mx",
    "start": r"start|from|src|begin|tail",
    "end": r"end|to|dst|dest|head",
    "centre": r"c|ctr|cent(er|re)|mid|middle",
    "place": r"pos|position|loc|location|at|xy|o|origin|corner|topleft|pt|point|coords?",
    "shift": r"d|v|vel|velocity|dir|direction|delta|motion|move|displacement|disp|offset|shift|normal"
    r"|heading|step|translation",
    "half": r"half.*|hs|he|ext|extents",
    "size": r"s|sz|size|side|dims?|dimensions?|wh|span|extent",
    "radius": r"[a-z]?r\d?|r[abc]|.*rad|.*radius|radii",
    "diameter": r"dia|diam|diameter",
    "id": r"[a-z]?id|ident|name|label|key|tag|uid|idx|index",
    "other": r"z\d?|(min|max)?(depth|level|items|points|objects)|cap|capacity|limit|count|n|k|t\d?|dt|time"
    r"|mass|weight|cost|price|value|layer|mask|tol|tolerance|eps|epsilon|speed|priority|cell",
    "angle": r"ang|angle|theta|rot|rotation|deg|degrees|yaw",
}
_AXES = (
    (r"eastings?", "x", ("place",)),
    (r"northings?", "y", ("place",)),
    (r"left|west", "x", ("low",)),
    (r"right|east", "x", ("high",)),
    (r"south", "y", ("low",)),
    (r"north", "y", ("high",)),
    (r"top|bottom|bot", "y", ("low", "high")),
    (r"hw|halfw(idth)?", "x", ("half",)),
    (r"hh|halfh(eight)?", "y", ("half",)),
    (r"h", "", ("height", "half")),
    (r"[a-z]?w\d?|w[ab]|.*width", "x", ("size",)),
    (r"[a-z]h|h\d|h[ab]|.*height", "y", ("size",)),
)
_COORDINATE = re.compile(r"(.*?)(x|y|longitude|latitude|lon|lng|lat)(\d|[abc]|min|max|lo|hi|mid|low|high)?")
_NOT_COORDINATES = re.compile(r"max|idx|box|key|day|qty|pay|tax|hex|fix|mix|way|buy|any|flat|slat|ray|xy")


@lru_cache(maxsize=4096)
def sense(name: str) -> Sense:
    if "_" in name and any(
        _NOT_COORDINATES.fullmatch(word) and word != "max" for word in name.split("_")[:1]
    ):
        name = name.partition("_")[2]  # As in `day_lo` and `box_x`.
    squashed = name[:40].lower().replace("_", "").replace(" ", "")
    if (found := _sense(squashed)).kinds:
        return found
    last = name.rpartition("_")[2].lower()
    return _sense(f"t{last}" if last in ("w", "h") else squashed.removesuffix("s"))  # As in `tile_w`.


def _sense(name: str) -> Sense:
    for pattern, axis, own in _AXES:
        if re.fullmatch(pattern, name) and name not in ("sw", "wh"):
            return Sense(axis, own)
    if (found := _COORDINATE.fullmatch(name)) and not _NOT_COORDINATES.fullmatch(name):
        axis, rest = "y" if found[2] in ("y", "lat", "latitude") else "x", found[1] or found[3] or ""
        kinds = ("half",) if rest == "h" else _kinds(rest) if len(rest) > 1 or rest in ("c", "d", "v") else ()
        if kinds and kinds[0] not in ("radius", "id", "other", "angle"):
            return Sense(axis, kinds)
        if len(rest) <= 2 or hinted(rest, f"{QUERY_WORDS} {WORLD_WORDS}"):
            return Sense(axis, ("place",))
    return Sense("", _kinds(name))


def _kinds(name: str) -> tuple[str, ...]:
    return tuple(kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name))[:1]


class Spelled(NamedTuple):
    """A layout in a contract, such as `[id, x, y, r]`."""

    names: tuple[str, ...]
    before: str
    after: str


_NAME = r"[A-Za-z_]\w*(?: [a-z]\w*)?"
_ITEM = rf"(?:{_NAME}|[\[(] *{_NAME}(?: *, *{_NAME})+ *[\])]|['\"]\w+['\"])"
_SPELLED = re.compile(rf"(?<!solve)[\[(] *{_ITEM}(?: *, *{_ITEM})+ *[\])]")
_VERBS = "hold|list|map|give|form|make|describe|define|trace|contain|store|encode|represent"
_STATES = rf"(?:(?:,| and) \w+)? *(=|:|\(|(?:is|are|as|has|have|(?:{_VERBS})s?) )|, (?:an?|the) "
_RETURNS = re.compile(r"(?i)\b(?:returns?|outputs?|the result is)\b")


def given_and_returned(contract: str) -> tuple[str, str]:
    """What it says of the arguments, and of the result."""
    found = _RETURNS.search(contract)
    if not found:
        return contract, ""
    lead = re.search(
        r"(?i)\bfor (?:each|every)[^.;]*$", contract[: found.start()]
    )  # As in "For each point, return".
    return contract[: found.start()], contract[found.end() :] + (
        " " + re.sub(r"[][()]", "", lead[0]) if lead else ""
    )


def said_of_arguments(contract: str, arguments: Iterable[str]) -> str:
    """One may be brought in only beside the result, as in "return those inside the box band [x, y, w, h]"."""
    given, returned = given_and_returned(contract)
    late = (
        re.search(rf"(?:\w+ )?\b{re.escape(name)} (?:= )?{_SPELLED.pattern}", returned) for name in arguments
    )
    return " ".join([given, *(f"{found[0]}." for found in late if found)])


@lru_cache(maxsize=64)
def spelled_layouts(text: str) -> list[Spelled]:
    found, last = [], 0
    for match in _SPELLED.finditer(text):
        before = re.split(r"[.;] |solve\([^)]*\)", text[last : match.start()])[-1]
        after = re.split(
            r"[.;,\[({]| (?:and|in|on|of|over|inside|within|with|to) ", text[match.end() : match.end() + 24]
        )[0]
        found.append(Spelled(tuple(re.findall(_NAME, match[0])), before, after))
        inner = re.findall(rf"[\[(]({_NAME}(?: *, *{_NAME})+)[\])]", match[0][1:-1])
        found += [Spelled(tuple(re.findall(_NAME, one)), before, after) for one in inner]
        last = match.end()
    for match in re.finditer(r'"(\w+(?:,\w+){2,})"', text):
        found.append(Spelled(tuple(match[1].split(",")), text[: match.start()][-40:], ""))
    for match in re.finditer(r"flat (?:list|array|buffer) of (\w+(?:, ?\w+)+)\b(?!, ?\.)", text):
        found.append(Spelled(tuple(re.findall(r"\w+", match[1])), text[: match.start()][-20:], ""))
    return found


def said_of(name: str, text: str) -> str:
    """The words round a name where the text brings it in, as in "walls are segments" or "a closed box q"."""
    body = re.sub(r"solve\([^)]*\)", "", text)
    for match in re.finditer(rf"(?<![\w\[,]){re.escape(name)}\b", body):
        if name in ("a", "x", "y") and not re.match(r" *(=|:|is |are |and \w\b)", body[match.end() :]):
            continue
        before = re.search(r"(\w+ (?:of |in )?)?$", body[max(0, match.start() - 20) : match.start()])
        after = re.split(r"[.;] |, \w+ ?(?:=|:|is |are )", body[match.end() : match.end() + 60])[0]
        stated = re.match(_STATES, after)
        said = f"{before[0] if before else ''}{after if stated else ''}"
        if forms_named(said):
            return said
    return ""


def about(name: str, others: Collection[str], text: str) -> str:
    """The text without what it says of other arguments: that from a mention of one to the next of this."""
    body, kept, is_ours = re.sub(r"solve\([^)]*\)", "", text), [], True
    for clause in re.split(r"(?<=[.;]) |, (?=\w+ (?:is|are) )| and (?=\w+ (?:is|are) )", body):
        named = {word for word in re.findall(r"\w+", clause) if word != "a"} | set(
            re.findall(r"^a(?= is)", clause)
        )
        if named & {name, name.removesuffix("s")}:
            is_ours = True
        elif not named.isdisjoint(others):
            is_ours = False
        kept += [clause] * is_ours
    return " ".join(kept)


def asked_about(contract: str) -> frozenset[str]:
    """The lists whose items are taken one by one, as in "for each point of qs"."""
    listed = re.findall(r"\b(?:each|every) (?:point |query )?(?:of|in) (?:the )?(\w+)", contract)
    return frozenset(
        [*listed, *(f"{one}s" for one in re.findall(r"(?i)\bfor (?:each|every) (\w+)", contract))]
    )


def phrases(text: str, count: int) -> list[str]:
    """The parts of "[sorted ids, nodes visited]", if the first such list in the text has that many."""
    found, depth = [""], 0
    for letter in text[min((at for mark in "[(" if (at := text.find(mark)) >= 0), default=len(text)) :]:
        depth += (letter in "[({") - (letter in "])}")
        if not depth:
            break
        if letter == "," and depth == 1:
            found.append("")
        elif depth > 1 or letter not in "[(":
            found[-1] += letter
    return found if len(found) == count else []
