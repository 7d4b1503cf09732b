import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sparring_sim.ir.ports import Layout, Port, column, rows_of
from sparring_sim.ir.sequences import Sequences


@given(st.data(), st.lists(st.tuples(st.integers(1, 130), st.booleans()), min_size=1, max_size=5))
def test_values_of_any_width_and_sign_survive_packing(data, shapes):
    layout = Layout(tuple(Port(f"p{n}", *shape) for n, shape in enumerate(shapes)))
    values = {port.name: data.draw(st.integers(port.lowest, port.highest)) for port in layout}
    words = layout.array([0, layout.pack(values)])
    assert layout.unpack(rows_of(words)[1]) == values
    for port in layout:
        assert column(words, layout, port.name).tolist() == [0, values[port.name] % 2**port.width]


def test_the_first_marked_cycle_is_found_within_each_sequence():
    sequences = Sequences(np.zeros((7, 1), np.uint64), np.array([0, 2, 4, 7]))
    assert sequences.firsts(np.array([0, 1, 0, 0, 1, 1, 0], bool)).tolist() == [2, 0, 1]
