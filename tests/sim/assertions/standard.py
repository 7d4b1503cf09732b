"""IEEE 1800's annex F, read directly, and random properties to try it on.

It shares nothing with the monitors: it decides matches on whole words, where they step.
A sequence or a property is a tuple, whose first item names its operator.
"""

from functools import cache

SIGNALS = "abc"
TOP, BOTTOM = "top", "bottom"
HORIZON = 40
"""No generated sequence needs more letters than this for its shortest match."""


class Word:
    """Finitely many letters, and then TOP or BOTTOM for ever. A letter is a set of true texts."""

    def __init__(self, letters, tail, dual=None):
        self.letters, self.tail = letters, tail
        self.dual = dual or Word(letters, BOTTOM if tail == TOP else TOP, self)
        self.ends = cache(self._ends)

    def satisfies(self, at, text):
        if at >= len(self.letters):
            return self.tail == TOP
        return text == "1" or (text.lstrip("!") in self.letters[at]) != text.startswith("!")

    def _ends(self, sequence, start):
        """Each `end` for which the letters from `start` up to `end` tightly satisfy it."""
        match sequence:
            case ("bool", text):
                return {start + 1} if self.satisfies(start, text) else set()
            case ("or", a, b):
                return self.ends(a, start) | self.ends(b, start)
            case ("and", a, b):
                return {max(x, y) for x in self.ends(a, start) for y in self.ends(b, start)}
            case ("throughout", text, a):
                ends = self.ends(a, start)
                return {e for e in ends if all(self.satisfies(n, text) for n in range(start, e))}
            case ("goto", text, least, most):
                wait = ("repeat", ("bool", f"!{text}".replace("!!", "")), 0, None)
                return self.ends(
                    ("repeat", ("delay", wait, 1, 1, ("bool", text)), least, most), start
                )
            case ("repeat", a, least, most):
                found, reached = set(), {start}
                for times in range(least + len(self.letters) + 2 if most is None else most + 1):
                    found |= reached if times >= least else set()
                    reached = {end for at in reached for end in self.ends(a, at)}
                return {end for end in found if end <= max(start, len(self.letters)) + HORIZON}
            case ("delay", None, least, most, b):
                return self.ends(("delay", ("bool", "1"), least, most, b), start)
            case ("delay", a, least, most, b):
                found, middles = set(), self.ends(a, start)
                if least == 0:
                    found = {e for m in middles if m > start for e in self.ends(b, m - 1) if e >= m}
                if most != 0:
                    gap = ("repeat", ("bool", "1"), max(least, 1) - 1, most and most - 1)
                    found |= {
                        e for m in middles for n in self.ends(gap, m) for e in self.ends(b, n)
                    }
                return found

    def holds(self, claim, start):
        match claim:
            case ("not", p):
                return not self.dual.holds(p, start)
            case ("both", p, q):
                return self.holds(p, start) and self.holds(q, start)
            case ("either", p, q):
                return self.holds(p, start) or self.holds(q, start)
            case ("|->", r, p):
                return all(self.holds(p, e - 1) for e in self.dual.ends(r, start) if e > start)
            case ("|=>", r, p):
                return self.holds(("|->", ("delay", r, 1, 1, ("bool", "1")), p), start)
            case ("if", text, p, None):
                return self.holds(("|->", ("bool", text), p), start)
            case ("if", text, p, q):
                otherwise = ("either", ("bool", text), q)
                return self.holds(("both", ("|->", ("bool", text), p), otherwise), start)
        return any(end > start for end in self.ends(claim, start))


def letters_of(rows):
    """Each row is a dict of the signals. The rows before the first are all 0."""
    letters = []
    for now, row in enumerate(rows):
        true = {name for name in row if row[name]}
        for name in SIGNALS:
            old, older = (rows[now - n][name] if now >= n else 0 for n in (1, 2))
            gated = [each[name] for each in rows[:now] if each["c"]]
            values = {
                f"$past({name})": old,
                f"$past({name}, 2)": older,
                f"$past({name}, 1, c)": gated[-1] if gated else 0,
                f"$rose({name})": row[name] > old,
                f"$fell({name})": row[name] < old,
                f"$stable({name})": row[name] == old,
                f"$changed({name})": row[name] != old,
            }
            true |= {text for text, value in values.items() if value}
        letters.append(true)
    return letters


def first_failure(claim, rows):
    """The first cycle, from 0, after which some attempt that `off` did not disable cannot hold."""
    letters = letters_of(rows)
    for end in range(len(rows)):
        word = Word(letters[: end + 1], TOP)
        for start in range(end + 1):
            is_disabled = any(row["off"] for row in rows[start : end + 1])
            if not is_disabled and not word.holds(claim, start):
                return end
    return None


def random_boolean(dice):
    forms = ["{}"] * 12 + ["$past({})", "$past({}, 2)", "$past({}, 1, c)", "$rose({})"]
    forms += ["$fell({})", "$stable({})", "$changed({})"]
    return dice.choice(["", "", "!"]) + dice.choice(forms).format(dice.choice(SIGNALS))


def random_range(dice, least):
    least = dice.randint(least, 2)
    return least, dice.choice([least, least, least + 1, least + 2, None])


def random_sequence(dice, depth):
    """It matches no empty word, which the standard forbids of a property. Its parts may."""
    kind = dice.choice(["bool", "delay", "delay", "lead", "repeat", "goto", "rest"])
    if not depth or kind == "bool":
        return "bool", random_boolean(dice)
    a, b = random_sequence(dice, depth - 1), random_sequence(dice, depth - 1)
    optional = ("repeat", a, 0, dice.choice([1, 2, None]))
    return {
        "delay": ("delay", a, *random_range(dice, 0), b),
        "lead": ("delay", None, *random_range(dice, 0), b),
        "repeat": ("repeat", a, *random_range(dice, 1)),
        "goto": ("goto", random_boolean(dice), *random_range(dice, 1)),
        "rest": dice.choice(
            [
                ("or", a, b),
                ("and", dice.choice([a, optional]), b),
                ("throughout", random_boolean(dice), a),
                ("delay", optional, *random_range(dice, 1), b),
                ("delay", b, *random_range(dice, 1), optional),
            ]
        ),
    }[kind]


def random_property(dice, depth):
    kind = dice.choice(["sequence", "|->", "|=>", "|->", "not", "both", "either", "if"])
    if not depth or kind == "sequence":
        return random_sequence(dice, 2)
    p, q = random_property(dice, depth - 1), random_property(dice, depth - 1)
    if kind in ("|->", "|=>"):
        return kind, random_sequence(dice, 2), p
    if kind == "if":
        return kind, random_boolean(dice), p, dice.choice([q, None])
    return (kind, p) if kind == "not" else (kind, p, q)


def written(node):
    def span(least, most):
        return f"{least}:{'$' if most is None else most}"

    match node:
        case ("bool", text):
            return text
        case ("not", p):
            return f"(not {written(p)})"
        case ("throughout", text, a):
            return f"({text} throughout {written(a)})"
        case ("goto", text, least, most):
            return f"({text}[->{span(least, most)}])"
        case ("repeat", a, least, most):
            return f"({written(a)}[*{span(least, most)}])"
        case ("delay", a, least, most, b):
            delay = least if least == most else f"[{span(least, most)}]"
            return f"({written(a) if a else ''} ##{delay} {written(b)})"
        case ("if", text, p, q):
            return f"(if ({text}) {written(p)}{f' else {written(q)}' if q else ''})"
    operator, a, b = node
    return (
        f"({written(a)} { {'both': 'and', 'either': 'or'}.get(operator, operator) } {written(b)})"
    )
