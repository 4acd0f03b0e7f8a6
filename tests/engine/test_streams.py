import numpy as np

from galton.engine.streams import LANES, Stream


def test_each_lane_is_numpys_sfc64():
    stream = Stream(5, "x", 3)
    states = stream.state.T.copy()
    lanes = stream.bits(50 * LANES).reshape(50, LANES).T
    for state, lane in zip(states, lanes, strict=True):
        reference = np.random.SFC64()
        reference.state = reference.state | {"state": {"state": state}}
        np.testing.assert_array_equal(lane, reference.random_raw(50))


def test_uniforms_are_the_top_bits_at_the_middle_of_their_step():
    np.testing.assert_array_equal(Stream(1).uniforms(1001), ((Stream(1).bits(1001) >> 12) + 0.5) / 2**52)


def test_labels_give_different_streams():
    streams = [Stream(1, "ab"), Stream(1, "a", "b"), Stream(2, "ab"), Stream(1, "ab", 0)]
    assert len({stream.bits(1)[0] for stream in streams}) == 4
