import numpy as np
import pytest

import verifier
from verifier.parallel import for_each_block


@pytest.mark.parametrize("rows", [3, 40])
@pytest.mark.parametrize("label", [1.0, 0.1])
@pytest.mark.parametrize("errors", [verifier.SpuriousRows("all"), verifier.SpuriousRows(0), verifier.MissingRows(1)])
def test_the_attained_range_is_ordered_where_nothing_moves(rows, label, errors):
    model = verifier.fit(np.arange(rows), [label] * rows, task="regression")
    row = model.certify([[1]], errors, epsilon=1).to_frame().iloc[0]
    assert row.lower <= row.attained_lower <= row.attained_upper <= row.upper
    assert row.attained_lower == pytest.approx(label)


@pytest.mark.parametrize("largest", [1, 7, 100])
def test_no_block_is_longer_than_asked_so_ctrl_c_waits_for_little(largest):
    lengths = []
    for_each_block(lambda block: block.stop - block.start, 200, largest, lengths.append)
    assert max(lengths) <= largest
    assert sum(lengths) == 200
