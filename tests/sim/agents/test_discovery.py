import pytest

from sparring_sim import SparringError
from sparring_sim.agents.discovery import find_bus, find_buses, find_streams
from sparring_sim.agents.environment import Ports
from sparring_sim.ir.ports import Port


def ports(inputs, outputs):
    return Ports(*({n: Port(n) for n in side.split()} for side in (inputs, outputs)), "clk", None)


@pytest.mark.parametrize(
    ("inputs", "outputs", "found"),
    [
        ("S_AXI_ARVALID S_AXI_RREADY", "S_AXI_ARREADY S_AXI_RVALID", "AXI4-Lite target s_axi"),
        ("io_ar_ready io_r_valid io_r_bits_data", "io_ar_valid", "AXI4-Lite initiator io"),
        ("PSELx PENABLE PADDR", "PRDATA", "APB target"),
        ("apb_sel_i apb_enable_i", "apb_ready_o", "APB target apb"),
        ("s_apb_psel s_apb_penable", "s_apb_pslverr", "APB target s_apb"),
        ("i_wb_cyc i_wb_stb i_wb_data", "o_wb_ack o_wb_data", "Wishbone target wb"),
        ("ACK_I DAT_I", "CYC_O STB_O DAT_O", "Wishbone initiator"),
        ("bus__cyc bus__dat_w", "bus__ack bus__dat_r", "Wishbone target bus"),
        ("wb_cyc_s0 wb_stb_s0", "wb_ack_s0", "Wishbone target wb_s0"),
    ],
)
def test_a_bus_is_found_with_all_its_ports(inputs, outputs, found):
    (bus,) = find_buses(ports(f"{inputs} cycles ready", f"{outputs} valid_count"))
    assert str(bus) == found
    assert sorted(bus.ports.values()) == sorted(f"{inputs} {outputs}".split())


def test_a_map_names_the_ports_that_no_prefix_finds():
    design = ports("wb_cyc wb_stb index", "wb_ack b_err")
    wanted = dict(cyc="wb_cyc", stb="wb_stb", ack="wb_ack", adr="index")
    assert find_bus(dict(adr="index"), design).ports == wanted
    odd = find_bus(dict(PSEL="index", penable="wb_stb"), design)
    assert (str(odd), len(odd.ports)) == ("APB target", 2)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("", "fits 2 buses"),
        ("c", "fits 0 buses; the design has AXI4-Lite target a, Wishbone target b"),
        ("a", r"full AXI4.*\(a_arlen\)"),
        (dict(cyc="b_cyc", akc="b_ack"), "did you mean 'ack'"),
        (dict(cyc="b_cyc", ack="a_arlen"), "fit neither end"),
    ],
)
def test_a_bus_that_cannot_be_checked_is_refused(given, message):
    with pytest.raises(SparringError, match=message):
        find_bus(given, ports("a_arvalid a_arlen b_cyc", "a_arready a_rvalid b_ack"))


@pytest.mark.parametrize(
    ("inputs", "outputs", "payloads"),
    [
        ("s_tvalid s_tdata m_tready", "s_tready m_tvalid m_tlast n", ["s_tdata", "m_tlast"]),
        ("valid_i data_i flush_i ready_i", "ready_o valid_o data_o n_o", ["data_i", "data_o"]),
        ("i_valid i_a i_ready", "o_ready o_valid o_sum o_busy", ["i_a", "o_sum"]),
        ("in_vld in_x in_b_vld in_b_x", "in_rdy in_b_rdy", ["in_x", "in_b_x"]),
        ("out_ready", "out_valid out_x", ["out_x"]),
        ("arvalid rready start_valid", "arready rvalid", []),
    ],
)
def test_a_stream_is_found_with_its_payload_alone(inputs, outputs, payloads):
    streams = find_streams(ports(inputs, outputs))
    assert [" ".join([*each.ports.values()][2:]) for each in streams] == payloads
