"""Attention against NumPy, which shares none of the kernel's geometry."""

import numpy as np
import pytest

Q_LENS, KV_LENS = [37, 5], [150, 21]
HEADS, KV_HEADS, SIZE, PAGE = 4, 2, 64, 16


def attend(q, k, v):
    """Causal, on [tokens, heads, size]."""
    k, v = (np.repeat(each.astype(float), HEADS // KV_HEADS, axis=1) for each in (k, v))
    scores = np.einsum("qhd,khd->hqk", q.astype(float), k) / np.sqrt(SIZE)
    weights = np.exp(scores) * np.tri(len(q), len(k), len(k) - len(q))
    return np.einsum("hqk,khd->qhd", weights / weights.sum(-1, keepdims=True), v)


def stored(sequences, layout):
    if layout == "tnd":
        return np.concatenate(sequences)
    longest = max(map(len, sequences))
    padded = np.stack([np.pad(each, ((0, longest - len(each)), (0, 0), (0, 0))) for each in sequences])
    return padded.transpose(0, 2, 1, 3) if layout == "bnsd" else padded


@pytest.mark.parametrize("layout, paged", [("bnsd", False), ("bsnd", False), ("tnd", False), ("bsnd", True)])
def test_each_layout(npusim, layout, paged):
    random = np.random.default_rng(3)
    q, k, v = ([random.uniform(-2, 2, (length, heads, SIZE)).astype(np.float16) for length in lengths]
               for lengths, heads in ((Q_LENS, HEADS), (KV_LENS, KV_HEADS), (KV_LENS, KV_HEADS)))
    tensors = {"q": stored(q, layout), "k": stored(k, layout), "v": stored(v, layout)}
    params = f"heads={HEADS},kv_heads={KV_HEADS},head_dim={SIZE},q_lens=37+5,kv_lens=150+21,mask=causal,layout={layout}"
    if paged:
        table = random.permutation(20).astype(np.int32)
        for name in "kv":
            pages = np.pad(tensors[name], ((0, 0), (0, 10), (0, 0), (0, 0))).reshape(20, PAGE, KV_HEADS, SIZE)
            tensors[name] = pages[np.argsort(table)]
        tensors["block_table"] = table
        params += f",page_size={PAGE},pages=20"
    inputs = []
    for name, values in tensors.items():
        values.tofile(npusim.folder / name)
        inputs += ["--input", f"{name}={name}"]

    npusim("--kernel", "fa", "--params", params, "--output", "o=o", *inputs)
    expected = stored([attend(*each) for each in zip(q, k, v)], layout)
    actual = np.fromfile(npusim.folder / "o", np.float16).reshape(expected.shape)
    np.testing.assert_allclose(actual, expected, atol=3e-3)
