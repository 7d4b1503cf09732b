"""Finding a design's buses and streams by the names of its ports.

A name is read in any letter case, and without the words that give only its direction, such as the
`i` of `i_wb_cyc` or `wb_cyc_i`. One signal, such as AWVALID, marks each bus. What stands before and
after it in that name is the bus's stem, and the other signals are looked for in the same stem.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sparring_sim.agents.environment import Ports
from sparring_sim.support.errors import InputError, quoted, unknown

AXI, APB, WISHBONE = "AXI4-Lite", "APB", "Wishbone"

_DIRECTION_WORDS = {"i", "o", "m2s", "s2m", "mosi", "miso"}
_MARKS = {
    AXI: r"a[wr]_?valid",
    APB: r"(?:(?<=p)|(?<=p_)|(?<=apb_))enable",
    WISHBONE: r"cyc|stb",
}
_SIGNALS = {
    AXI: (
        "awvalid awaddr awprot awuser awcache awqos wvalid wdata wstrb wuser bready "
        "arvalid araddr arprot aruser arcache arqos rready awlen arlen awid arid wlast",
        "awready wready bvalid bresp buser arready rvalid rdata rresp ruser rlast",
    ),
    APB: (
        "psel/pselx penable pwrite paddr pwdata pstrb/pwstrb/pstrobe pprot pauser pwuser",
        "pready prdata pslverr/pslverror/pslaveerr",
    ),
    WISHBONE: (
        "cyc stb we/wen/wr adr/addr/address sel cti bte tga "
        "dat_w/dat/data/wdata/wdat/datwr/din/dout",
        "ack err rty stall dat_r/dat/data/rdata/rdat/rdt/datrd/dout/din",
    ),
}
"""What the initiator drives, and what the target drives. Other spellings follow a slash."""
_AXI_CHANNELS = (
    {"awvalid", "awready", "wvalid", "wready", "bvalid"},
    {"arvalid", "arready", "rvalid"},
)
_FULL_AXI = ("awlen", "arlen", "awid", "arid", "wlast", "rlast")
_PAYLOAD = re.compile(r"t?(data?|last|keep|strb|user|id|dest|sop|eop)|(payload|bits)\w*")
_STATUS = re.compile(
    r"(almost_?)?(full|empty)|busy|idle|done|count|level|usage|fill|irq|err\w*|flush|clear|en\w*"
)

_Stem = tuple[str, str]


class BusPorts(NamedTuple):
    protocol: str
    name: str
    """Its prefix, which may be empty."""
    is_target: bool
    """Whether the design answers requests. If not, it makes them."""
    ports: Mapping[str, str]
    """For each signal that is there, such as "awvalid", its port."""

    def __str__(self) -> str:
        side = "target" if self.is_target else "initiator"
        return f"{self.protocol} {side} {self.name}".strip()


class StreamPorts(NamedTuple):
    name: str
    is_inlet: bool
    ports: Mapping[str, str]
    """The ports of "valid", "ready" and each field, as `Stream` takes them for an end."""


def find_buses(ports: Ports) -> list[BusPorts]:
    """Each bus once. Some may be of a kind that `Bus` refuses; see `why_refused`."""
    found: list[BusPorts] = []
    for protocol, is_target, stem in _marks(ports):
        signals = _signals(protocol, is_target, stem, ports)
        bus = BusPorts(protocol, _stem_name(protocol, stem), is_target, signals)
        if _is_whole(bus) and bus not in found:
            found.append(bus)
    return found


def find_bus(given: str | Mapping[str, str], ports: Ports) -> BusPorts:
    """The bus with this prefix, or with these ports. An empty prefix also means the only bus."""
    if isinstance(given, str):
        buses, wanted = find_buses(ports), plain_name(given).replace("_", "")
        named = [bus for bus in buses if bus.name.replace("_", "") == wanted]
        named = named or [bus for bus in buses if bus.name.replace("_", "").startswith(wanted)]
        named = [bus for bus in named if bus.is_target] or named
        if len(named) != 1:
            raise InputError(
                f"Bus: the prefix {quoted(given)} fits {len(named)} buses; the design has "
                f"{', '.join(map(str, buses)) or 'none that its port names show'}. Give a prefix, "
                'or a map such as dict(psel="select", penable="access", ...)'
            )
        bus = named[0]
    else:
        bus = _mapped(given, ports)
    if reason := why_refused(bus, ports):
        raise InputError(f"Bus: {reason}")
    return bus


def why_refused(bus: BusPorts, ports: Ports) -> str | None:
    everything = {**ports.inputs, **ports.outputs}
    if full := [bus.ports[signal] for signal in _FULL_AXI if signal in bus.ports]:
        return f"full AXI4, with bursts and IDs, is not supported ({', '.join(full)})"
    for signal in ("awvalid", "arvalid", "psel", "cyc", "stb", "ack"):
        if signal in bus.ports and (port := everything[bus.ports[signal]]).width > 1:
            return f"{port.name} has {port.width} bits; give each bus its own ports in a wrapper"
    return None


def find_streams(ports: Ports) -> list[StreamPorts]:
    """Each pair of `valid` and `ready` that is no part of a bus, with its payload."""
    taken = {port for bus in find_buses(ports) for port in bus.ports.values()}
    everything, found = {**ports.inputs, **ports.outputs}, []
    for valid in (name for name in everything if name not in taken):
        is_inlet = valid in ports.inputs
        if not (match := re.fullmatch(r"(.*?)((?<![^_])t)?(?:valid|vld)(.*)", plain_name(valid))):
            continue
        stem, back = (match[1], match[3]), ports.outputs if is_inlet else ports.inputs
        readies = [n for n in back if _middle(n, stem) in ("ready", "rdy", "tready", "trdy")]
        if readies and everything[readies[0]].width == everything[valid].width:
            found.append((stem, is_inlet, valid, readies[0]))
            taken |= {valid, readies[0]}
    payloads = {}
    # The longest stem goes first, so that `in_b_data` is not taken for a field of `in`.
    for stem, is_inlet, valid, _ in sorted(found, key=lambda each: -len("".join(each[0]))):
        side, count = ports.inputs if is_inlet else ports.outputs, everything[valid].width
        free = [name for name in side if name not in taken and side[name].width % count == 0]
        fields = {key: name for name in free if (key := _middle(name, stem))}
        if not "".join(stem).strip("_"):  # Every port is in this stem, so a name has to tell.
            usual = {key: name for key, name in fields.items() if _PAYLOAD.fullmatch(key)}
            fields = usual or {k: name for k, name in fields.items() if not is_status(k)}
        payloads[valid] = {key: fields[key] for key in fields if key not in ("valid", "ready")}
        taken |= set(fields.values())
    return [
        StreamPorts(
            "".join(stem).strip("_"), is_inlet, {"valid": valid, "ready": ready, **payloads[valid]}
        )
        for stem, is_inlet, valid, ready in found
    ]


def is_status(name: str) -> bool:
    """Whether it is named like a flag or a control, such as `busy`, and not like a payload."""
    return bool(_STATUS.fullmatch(plain_name(name)))


def plain_name(name: str) -> str:
    """In lower case, and without the words that give only a direction."""
    words = [word for word in name.lower().split("_") if word and word not in _DIRECTION_WORDS]
    return "_".join(words[:-1] if len(words) > 1 and words[-1] in ("in", "out") else words)


def _middle(name: str, stem: _Stem) -> str | None:
    """What the name has between the two halves of the stem."""
    match = re.fullmatch("(.+)".join(map(re.escape, stem)), plain_name(name))
    return match[1] if match else None


def _marks(ports: Ports) -> Iterator[tuple[str, bool, _Stem]]:
    for name in (*ports.inputs, *ports.outputs):
        for protocol, mark in _MARKS.items():
            if match := re.fullmatch(f"(.*)(?:{mark})(.*)", plain_name(name)):
                yield protocol, name in ports.inputs, (match[1], match[2])


def _stem_name(protocol: str, stem: _Stem) -> str:
    before = re.sub(r"p_?$", "", stem[0]) if protocol == APB else stem[0]
    return "_".join(filter(None, [before.strip("_"), stem[1].strip("_")]))


def _spellings(protocol: str) -> Iterator[tuple[str, bool, list[str]]]:
    """Each signal, whether the initiator drives it, and its spellings."""
    for is_request, signals in zip((True, False), _SIGNALS[protocol], strict=True):
        for spellings in (signal.split("/") for signal in signals.split()):
            yield spellings[0], is_request, spellings


def _signals(protocol: str, is_target: bool, stem: _Stem, ports: Ports) -> dict[str, str]:
    def squeezed(name: str) -> str:  # Chisel and SpinalHDL write `aw_bits_addr`.
        return re.sub("_(bits|payload)(?=_)|_", "", name)

    inputs, outputs = ({squeezed(plain_name(n)): n for n in side} for side in ports[:2])
    found = {}
    for signal, is_request, spellings in _spellings(protocol):
        side = inputs if is_request == is_target else outputs
        # APB's `p` is in the stem, since some designs leave it out.
        names = (squeezed(word[protocol == APB :].join(stem)) for word in spellings)
        if port := next((side[name] for name in names if name in side), None):
            found[signal] = port
    return found


def _is_whole(bus: BusPorts) -> bool:
    signals = bus.ports.keys()
    if bus.protocol == AXI:
        halves = [half for half in _AXI_CHANNELS if half & signals]
        return bool(halves) and all(half <= signals for half in halves)
    if bus.protocol == APB:
        return signals >= {"psel", "penable"}
    return signals >= {"cyc", "ack"} or signals >= {"stb", "we", "ack"}


def _mapped(given: Mapping[str, str], ports: Ports) -> BusPorts:
    """The signals that a map leaves out are found by name, in the stem that fits it."""
    given = {key.lower(): port for key, port in given.items()}
    protocol = max(
        _SIGNALS, key=lambda each: sum(key in s for *_, s in _spellings(each) for key in given)
    )
    known = {word: each for each in _spellings(protocol) for word in each[2]}
    signals, sides = {}, set()
    for key, port in given.items():
        if key not in known:
            raise unknown(f"signal of {protocol}, given to Bus:", key, known)
        if port not in ports.inputs and port not in ports.outputs:
            raise unknown("port, given to Bus:", str(port), [*ports.inputs, *ports.outputs])
        signals[known[key][0]] = port
        sides.add(known[key][1] == (port in ports.inputs))
    if len(sides) != 1:
        raise InputError(f"Bus: the directions of {quoted(given)} fit neither end of {protocol}")
    (is_target,) = sides
    marks = {signal for signal in signals if re.search(_MARKS[protocol], signal)}
    stems = [stem for *kind, stem in _marks(ports) if kind == [protocol, is_target]]
    named = [(stem, _signals(protocol, is_target, stem, ports)) for stem in dict.fromkeys(stems)]
    fitting = [each for each in named if not marks or each[1].items() & signals.items()]
    stem, rest = fitting[0] if len(fitting) == 1 else (("", ""), {})
    rest = {signal: port for signal, port in rest.items() if port not in signals.values()}
    bus = BusPorts(protocol, _stem_name(protocol, stem), is_target, rest | signals)
    if not _is_whole(bus):
        raise InputError(f"Bus: {', '.join(bus.ports)} lack a part of {protocol}'s handshakes")
    return bus
