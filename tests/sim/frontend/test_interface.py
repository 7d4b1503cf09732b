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
        ("wr_clk rd_clk", "", "several clocks"),
        ("clk strobe", [[("pos", "strobe")]], "several clocks"),
        ("clk rst rst_n", "", "reset=Reset"),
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


def test_inout_is_refused_in_one_line():
    with pytest.raises(InputError, match=r"^inout ports are not supported \(sda\)[^\n]*$"):
        find_interface({"sda": Pin("inout", Port("sda"))}, "")
