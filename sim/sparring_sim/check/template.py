"""The bench that `sparring init` writes, for a user to fill in."""

import os
from collections.abc import Iterator
from pathlib import Path

from sparring_sim.agents.discovery import StreamPorts, find_buses, find_streams, why_refused
from sparring_sim.agents.environment import Ports, ports_of
from sparring_sim.frontend.design import Design
from sparring_sim.ir.interface import Interface, Reset
from sparring_sim.ir.ports import Port

_HEAD = '''\
"""A bench for {module}. Run it with `sparring check --bench {file}`, or with `pytest {file}`.

Found: {found}.
{ports}
"""

from sparring_sim import {imports}


'''
_CLASS = '''\
class Model:
{clock}    def __init__(self):
        """The state after reset."""

    def outputs(self, i):
        """What the ports show, given this cycle's inputs. ANY leaves one unchecked."""
        return {{
{outputs}
        }}

    def tick(self, i):
        """The rising edge: change the state."""
'''
_CLOCK = """\
    # It ticks in every cycle, and i[{0!r}] is 1 if that clock rises. Or name one clock here.
    clock = None

"""
_FUNCTION = '''\
def model(i):
    """What the ports show, given the inputs. ANY leaves one unchecked."""
    return {{
{outputs}
    }}
'''
_BUS = '''\
class {name}:
    """The {bus}."""

    def __init__(self):
        """The state after reset."""

    def write(self, address, data, mask):
        """`address` counts bytes, and `mask` has a 1 in each bit that is written.

        Return None, or Bus.ERROR. ANY allows either.
        """
        return ANY

    def read(self, address):
        """Return the data, or Bus.ERROR. ANY allows anything."""
        return ANY
'''
_STREAM = '''\
def model(i):
    """What one transaction gives: a dict, or a list of any length. `i` has {fields}.

    Fill this in, and put it in place of None below. Until then, only the handshakes are checked.
    """
    return {{{results}}}
'''
_FOOT = """

bench = Bench(Verilog({design}), {model}{arguments})


def test_{name}():
    bench.check()
"""


def bench_text(design: Design, interface: Interface, file: Path, *, stated: bool = False) -> str:
    def relative(path: Path) -> str:
        return _quoted(Path(os.path.relpath(path.absolute(), file.absolute().parent)).as_posix())

    sources, reset, imports, arguments = design.sources, interface.reset, "ANY, Bench, Verilog", ""
    if stated:  # they were not found, so the bench must say them too
        imports = "ANY, Bench, Reset, Verilog" if reset else imports
        clocks, resets = map(_quoted, interface.clocks), map(_spelt, interface.reset_ports)
        arguments = f", clock={_one_or_list([*clocks])}, reset={_one_or_list([*resets])}"
    given = [*map(relative, sources.paths), f"top={_quoted(design.top)}"]
    given += (
        [f"includes=[{', '.join(map(relative, sources.includes))}]"] if sources.includes else []
    )
    given += [f"defines={dict(sources.defines)!r}"] if sources.defines else []
    given += [f"parameters={dict(design.parameters)!r}"] if design.parameters else []
    ports = [
        f"  input   {_described(port)}"
        for port in interface.data
        if port.name not in interface.inouts
    ]
    ports += [f"  {way:8}{_described(port)}" for way, port in interface.pins if way != "input"]
    indent = " " * (12 if interface.clock else 8)
    outputs = "\n".join(f"{indent}{_quoted(port.name)}: ANY," for port in interface.outputs)
    clock = _CLOCK.format(interface.clock) if interface.ticks else ""
    body = (_CLASS if interface.clock else _FUNCTION).format(outputs=outputs, clock=clock)
    model = "Model" if interface.clock else "model"
    if agents := dict(_agents(ports_of(interface))):
        body = "\n\n".join(filter(None, agents.values()))
        model = _one_or_list(list(agents))
        more = [kind for kind in ("Bus", "Stream") if f"{kind}(" in model]
        imports = ", ".join(sorted({*imports.split(", "), *more}))
    facts = {
        "imports": imports,
        "module": design.top,
        "file": file.name,
        "found": str(interface),
        "ports": "\n".join(ports),
    }
    return (
        _HEAD.format_map(
            {key: text.replace("\\", "\\\\").replace('"', '\\"') for key, text in facts.items()}
        )
        + body
        + _FOOT.format(
            design=", ".join(given),
            model=model,
            arguments=arguments,
            name=python_name(design.top),
        )
    )


def _agents(ports: Ports) -> Iterator[tuple[str, str]]:
    """For each bus and for the streams, the agent and the text of its model."""
    buses = [bus for bus in find_buses(ports) if ports.clock and not why_refused(bus, ports)]
    for number, bus in enumerate(buses):
        name = f"Model{number + 1}" if len(buses) > 1 else "Model"
        is_unique = sum(other.name == bus.name for other in buses) == 1
        prefix = _quoted(bus.name) if is_unique else repr(dict(bus.ports))
        yield f"Bus({name}, {prefix})", _BUS.format(name=name, bus=str(bus).replace("\\", ""))
    streams = find_streams(ports) if ports.clock else []
    inlets, outlets = ([each for each in streams if each.is_inlet == way] for way in (True, False))
    if (outlets and (inlets or buses)) or (inlets and buses):
        ends = [_one_or_list([*map(_end, side)]) if side else "[]" for side in (inlets, outlets)]
        text = ""
        if inlets and outlets:
            fields, results = ([*side[0].ports][2:] for side in (inlets, outlets))
            text = _STREAM.format(
                fields=", ".join(map(python_name, fields)) or "no field",
                results=", ".join(f"{_quoted(field)}: ANY" for field in results),
            )
        yield f"Stream(None, {', '.join(ends)})", text


def _end(stream: StreamPorts) -> str:
    """Its prefix, if that names all of its ports."""
    valid, ready, *_ = stream.ports.values()
    is_plain = all(port.lower().startswith(f"{stream.name}_") for port in (valid, ready))
    return _quoted(stream.name) if is_plain else repr(dict(stream.ports))


def python_name(module: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in module)


def _spelt(reset: Reset) -> str:
    more = f", hold={reset.hold}" * bool(reset.hold) + ", again=False" * (not reset.again)
    return f"Reset({_quoted(reset.name)}, active={reset.active}{more})"


def _one_or_list(items: list[str]) -> str:
    return f"[{', '.join(items)}]" if len(items) > 1 else "".join(items) or "None"


def _described(port: Port) -> str:
    if port.element:
        return f"{_described(port.element)}, a tuple of {' by '.join(map(str, port.shape))}"
    return f"{port.name} ({port.width} bit{'s' * (port.width > 1)}{', signed' * port.signed})"


def _quoted(text: str) -> str:
    return f'"{text}"' if repr(text) == f"'{text}'" and '"' not in text else repr(text)
