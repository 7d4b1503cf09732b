import pytest

from sparring_sim import Reset
from sparring_sim.frontend.clocking import find_interface
from sparring_sim.ir.interface import Pin
from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import InputError


def found(inputs, events=(), **stated):
    pins = {name: Pin("input", Port(name)) for name in inputs.split()}
    return find_interface({**pins, "y": Pin("output", Port("y"))}, events, **stated)


@pytest.mark.parametrize(
    "clock", ["clk", "clock", "i_clk", "aclk", "CLK", "clk_i", "sysClk", "s_axi_aclk", "PCLK"]
)
def test_the_clock_is_found_by_name(clock):
    assert found(f"clk_en {clock} sclk_in ack").clock == clock


@pytest.mark.parametrize(
    ("name", "active"),
    [
        *((name, 1) for name in ("rst", "reset", "i_rst", "areset", "RST", "srst", "wb_rst_i")),
        *(
            (name, 0)
            for name in (
                "rst_n",
                "i_rst_n",
                "aresetn",
                "nrst",
                "rstn",
                "rst_ni",
                "nReset",
                "PRESETn",
                "reset_b",
                "resetN",
            )
        ),
    ],
)
def test_the_reset_and_its_polarity_are_found_by_name(name, active):
    assert found(f"clk first burst {name}").reset == Reset(name, active)


def test_a_clock_of_any_name_is_found_by_its_edge():
    assert found("tick rst d", [[("pos", "tick"), ("pos", "rst")]]).clock == "tick"


def test_with_no_clock_a_reset_is_an_input_like_another():
    assert [port.name for port in found("rst a").data] == ["rst", "a"]


def test_a_preset_is_no_reset():
    assert found("clk preset").reset is None


@pytest.mark.parametrize(
    ("inputs", "events", "message"),
    [
        ("clk reset_count", "", "reset=None"),
        ("clk rst", [[("pos", "clk"), ("neg", "rst")]], r'Reset\("rst", active=0\)'),
        ("a b", [[("pos", "a"), ("pos", "b")]], "clock="),
    ],
)
def test_what_is_unclear_is_asked_for_by_the_name_of_its_argument(inputs, events, message):
    with pytest.raises(InputError, match=message):
        found(inputs, events)


def test_what_is_stated_overrides_what_would_be_found():
    interface = found("clk rst clear", reset=Reset("clear", active=0))
    assert (interface.reset.name, [port.name for port in interface.data]) == ("clear", ["rst"])
    with pytest.raises(InputError, match="did you mean 'clear'"):
        found("clk clear", reset=Reset("claer"))


def test_an_inout_is_an_input_and_an_output():
    interface = find_interface({"sda": Pin("inout", Port("sda"))}, "")
    assert interface.data == interface.outputs.ports == (Port("sda"),)
    assert interface.pins == (Pin("inout", Port("sda")),)


def clocked(*blocks):
    return [[("neg" if n.endswith("_n") else "pos", n) for n in block.split()] for block in blocks]


@pytest.mark.parametrize(
    ("inputs", "events", "clocks", "resets"),
    [
        ("wr_clk rd_clk wr_rst rd_rst_n", [], "wr_clk rd_clk", "wr_rst rd_rst_n=0"),
        ("clk strobe", clocked("strobe"), "clk strobe", ""),
        ("clk s_clk", clocked("clk"), "clk", ""),
        ("clk tick rst", clocked("clk", "tick rst"), "clk tick", "rst"),
        ("clk rst arst_n", clocked("clk arst_n"), "clk", "rst arst_n=0"),
        ("clk rst fifo_rst", [], "clk", "rst"),
        ("clk phy_reset_n mac_rst reset_count", [], "clk", "phy_reset_n=0 mac_rst"),
        ("clk_a clk_b rst_a rst_b", clocked("clk_a", "clk_b"), "clk_a clk_b", "rst_a rst_b"),
        (
            "wclk wrst_n rclk rrst_n first wburst",
            clocked("wclk wrst_n", "rclk rrst_n"),
            "wclk rclk",
            "wrst_n=0 rrst_n=0",
        ),
        ("s_aclk m_aclk s_aresetn m_aresetn", [], "s_aclk m_aclk", "s_aresetn=0 m_aresetn=0"),
    ],
)
def test_several_clocks_and_resets_are_found(inputs, events, clocks, resets):
    interface = found(inputs, events)
    assert interface.clocks == tuple(clocks.split())
    assert [r.name + "=0" * (not r.active) for r in interface.reset_ports] == resets.split()
    assert interface.hold == (4 if " " in clocks and resets else 1)


@pytest.mark.parametrize(
    ("inputs", "events", "stated", "cure"),
    [
        ("clk reset_count", [], {}, "Say --reset reset_count, or --reset none"),
        ("clk rst", [[("pos", "clk"), ("neg", "rst")]], {}, "Say --reset rst=0"),
        ("a b", clocked("a b"), {}, "Say --clock a"),
        ("a b", clocked("a", "b"), {"clock": ["a"]}, "Say --clock a --clock b"),
        ("a b", [], {"clock": ["a", "a"]}, "--clock names a twice"),
        ("clk", [], {"reset": ["rest"]}, "given as --reset: 'rest'"),
    ],
)
def test_the_command_line_is_answered_with_options(inputs, events, stated, cure):
    with pytest.raises(InputError, match=cure):
        found(inputs, events, **stated, in_python=False)
