"""matmul_tiling on random requests: its tilings meet the vendor's rules, and keep what was fixed."""

import subprocess

import numpy as np
import pytest
from products import TILING, padded

SOURCE = """
#include <cstdio>
#include <iostream>
#include "tiling/tiling_api.h"
using namespace matmul_tiling;
int main() {
  int type, turn_a, turn_b, bias, cores, m, n, k, single_m, base_m, base_n, align_n, l1, order, split_k;
  while (std::cin >> type >> turn_a >> turn_b >> bias >> cores >> m >> n >> k >> single_m >> base_m >> base_n >> align_n
         >> l1 >> order >> split_k) {
    MultiCoreMatmulTiling api;
    api.SetAType(TPosition::GM, CubeFormat::ND, DataType(type), turn_a);
    api.SetBType(TPosition::GM, CubeFormat::ND, DataType(type), turn_b);
    api.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    api.EnableBias(bias);
    api.SetDim(cores);
    api.SetOrgShape(m, n, k);
    api.SetShape(-1, -1, -1);
    api.SetSingleShape(single_m);
    api.SetFixSplit(base_m, base_n);
    api.SetAlignSplit(-1, align_n, -1);
    api.SetBufferSpace(l1);
    api.SetTraverse(MatrixTraverse(order));
    api.EnableMultiCoreSplitK(split_k);
    optiling::TCubeTiling tiling;
    int words[50];
    std::printf("%d", int(api.GetTiling(tiling)));
    tiling.SaveToBuffer(words, tiling.GetDataSize());
    for (int word : words) std::printf(" %d", word);
    std::puts("");
  }
}
"""
USUAL = dict(type=1, turn_a=0, turn_b=0, bias=0, cores=24, m=4096, n=4096, k=4096, single_m=-1, base_m=-1, base_n=-1,
             align_n=-1, l1=-1, order=0, split_k=0)
BYTES = {0: 4, 1: 2, 2: 1, 29: 0.5}


@pytest.fixture
def tile(npusim):
    (npusim.folder / "tile.cpp").write_text(SOURCE)
    npusim("cc", "tile.cpp", "-o", "tile")

    def run(requests):
        text = "\n".join(" ".join(map(str, (USUAL | request).values())) for request in requests)
        done = subprocess.run("./tile", cwd=npusim.folder, input=text, capture_output=True, text=True, check=True)
        rows = [list(map(int, line.split())) for line in done.stdout.splitlines()]
        assert len(rows) == len(requests)
        return [dict(zip(TILING, row[1:])) if row[0] == 0 else None for row in rows], done.stderr
    return run


def pieces(whole, piece):
    return -(-whole // piece)


def random_request(rng):
    m, n, k = (int(2 ** rng.uniform(0, 14)) for _ in range(3))
    request = dict(type=rng.choice(list(BYTES)), turn_a=rng.integers(2), turn_b=rng.integers(2), bias=rng.integers(2),
                   cores=rng.choice([1, 2, 20, 24, 48]), m=m, n=n, k=k)
    wishes = dict(single_m=padded(pieces(m, 2), 64), base_m=min(64, padded(m, 16)), base_n=min(128, padded(n, 16)),
                  align_n=256,
                  l1=96 * 1024, order=rng.integers(1, 3), split_k=1)
    request |= {name: value for name, value in wishes.items() if rng.random() < 0.25}
    return request if request["cores"] > 1 else request | {"single_m": -1}


def test_random_requests(tile):
    rng = np.random.default_rng(1)
    requests = [USUAL | random_request(rng) for _ in range(400)]
    for asked, t in zip(requests, tile(requests)[0]):
        assert t is not None, asked
        size = BYTES[asked["type"]]
        a, b = t["baseM"] * t["baseK"] * size, t["baseN"] * t["baseK"] * size
        shares = pieces(t["M"], t["singleCoreM"]) * pieces(t["N"], t["singleCoreN"]) * pieces(t["Ka"], t["singleCoreK"])
        passes = sorted(pieces(t["singleCoreK"], t["baseK"] * t[step]) for step in ("stepKa", "stepKb"))
        rules = [
            shares == t["usedCoreNum"] <= asked["cores"],
            asked["split_k"] or t["singleCoreK"] == asked["k"],
            t["baseM"] % 16 == t["baseN"] % 16 == t["baseK"] % max(16, 32 / size) == 0,
            max(a * t["dbL0A"], b * t["dbL0B"]) <= 64 * 1024,
            t["baseM"] * t["baseN"] * 4 * t["dbL0C"] <= 128 * 1024,
            t["isBias"] == asked["bias"] and t["isBias"] * t["baseN"] * 4 <= 1024,
            a * t["depthA1"] + b * t["depthB1"] + t["isBias"] * t["baseN"] * 4 <= (asked["l1"] % 2 ** 19 + 1),
            t["depthA1"] / (t["stepM"] * t["stepKa"]) in (1, 2) and t["depthB1"] / (t["stepN"] * t["stepKb"]) in (1, 2),
            t["stepM"] == 1 or t["stepKa"] * t["baseK"] >= t["singleCoreK"],
            t["stepN"] == 1 or t["stepKb"] * t["baseK"] >= t["singleCoreK"],
            passes[1] % passes[0] == 0,
            all(asked[wish] in (-1, t[name]) for wish,
                name in (("single_m", "singleCoreM"), ("base_m", "baseM"), ("base_n", "baseN"))),
            t["singleCoreN"] % asked["align_n"] == 0 or t["singleCoreN"] == asked["n"],
            asked["order"] in (0, t["iterateOrder"] + 1),
        ]
        assert all(rules), (rules.index(False), asked, t)


def test_good_choices_and_refusals(tile):
    (large, even, deep, *refused), errors = tile([
        {}, dict(m=768, n=1024, k=256, cores=48), dict(m=16, n=16, k=65536, split_k=1),
        dict(base_m=256, base_n=256), dict(base_m=24), dict(m=12, base_m=32), dict(k=0)])
    # The block that the vendor recommends, with everything double-buffered, on all cores.
    assert sorted([large["baseM"], large["baseN"], large["baseK"]]) == [64, 128, 256] and large["usedCoreNum"] == 24
    assert (large["dbL0A"], large["dbL0B"], large["depthA1"] // large["stepKa"],
            large["depthB1"] // large["stepKb"]) == (2, 2, 2, 2)
    assert (even["singleCoreM"], even["singleCoreN"]) == (128, 128)
    assert deep["usedCoreNum"] >= 16
    assert refused == [None] * 4
    for words in ("131072 B of L0C", "baseM of 24 is not a multiple of 16", "baseM of 32 is beyond a core's M of 12",
                  "K is 0"):
        assert words in errors
