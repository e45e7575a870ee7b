"""Pools, tensor lists, shapes and tags."""

import pytest

BEFORE = """
    template <class Queue> __aicore__ void pass(Queue& q, GlobalTensor<int32_t> to, int value) {
      auto out = q.template AllocTensor<int32_t>(); Duplicate(out, value, 8); q.EnQue(out);
      out = q.template DeQue<int32_t>(); DataCopy(to, out, 8); q.FreeTensor(out); }
    __aicore__ int offset_of(LocalTensor<int32_t> a, LocalTensor<int32_t> b) { return a.GetPhyAddr() - b.GetPhyAddr(); }
    __aicore__ void give(GlobalTensor<int32_t> z, std::initializer_list<int64_t> values) {
      int i = 0; for (int64_t value : values) z.SetValue(i++, value);
      DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(z); }
    using Pool = TBufPool<TPosition::VECCALC, 2>;
    using Out = TQue<TPosition::VECOUT, 1>;"""
BODIES = {
    "shared": "Pool a, b; pipe.InitBufPool(a, 64); pipe.InitBufPool(b, 64, a); Out p, q;"
              "for (int i = 0; i < 100; ++i) { a.InitBuffer(p, 2, 32); pass(p, z, i); a.Reset();"
              " b.InitBuffer(q, 1, 64); pass(q, z[8], -i); b.Reset(); }",
    "nested": "TBuf<> first, inner, after, last; pipe.InitBuffer(first, 32); TBufPool<TPosition::VECCALC> a; Pool b;"
              "pipe.InitBufPool(a, 250); a.InitBufPool(b, 100); b.InitBuffer(inner, 8); a.InitBuffer(after, 8);"
              "pipe.InitBuffer(last, 32); auto base = first.Get<int32_t>();"
              "give(z, {offset_of(inner.Get<int32_t>(), base), offset_of(after.Get<int32_t>(), base),"
              " offset_of(last.Get<int32_t>(), base)});",
    "too much": "Pool a; pipe.InitBufPool(a, 64); Out q; a.InitBuffer(q, n, 96 / n);",
    "placed": "Out q; pipe.InitBuffer(q, Std::make_tuple(512, 32), Std::make_tuple(2048, 32));"
              "auto a = q.AllocTensor<int32_t>(), b = q.AllocTensor<int32_t>(); give(z, {offset_of(b, a)});"
              "q.FreeTensor(a); q.FreeTensor(b);",
    "tags": "Out q; pipe.InitBuffer(q, 1, 96); auto a = q.AllocTensor<int32_t>(); a.SetUserTag(9); q.EnQue(a);"
            "q.DeQue(); q.EnQue(a); auto b = q.DeQue<int32_t>();"
            "uint32_t sizes[] = {3, 8}; b.SetShapeInfo(ShapeInfo(2, sizes));"
            "give(z, {b.GetUserTag(), b.GetShapeInfo().shape[0], GetShapeSize(b.GetShapeInfo())}); q.FreeTensor(b);",
    "list": "auto words = (__gm__ uint64_t*)wp; int i = 0;"
            "for (uint64_t word : {48ul, 0ul, ~0ul, 2ul | 1ul << 32, 5ul, 7ul, (uint64_t)up, (uint64_t)xp})"
            " words[i++] = word;"
            "ListTensorDesc list(wp); uint64_t shape[8]; TensorDesc<int32_t> desc; desc.SetShapeAddr(shape);"
            "list.GetDesc(desc, 1); give(z, {list.GetSize(), (int)desc.GetDim(), (int)desc.GetIndex(),"
            " (int)desc.GetShape(1),"
            " desc.GetDataObj().GetValue(0), list.GetDataPtr<uint8_t>(0) == up});",
}


@pytest.mark.parametrize("name, expected", [
    ("shared", [99] * 8 + [-99] * 8), ("nested", [32, 160, 288]), ("placed", [1536]), ("tags", [9, 3, 24]),
    ("list", [2, 2, 1, 7, 3, 1]),
])
def test_it_gives(scenarios, name, expected):
    result = scenarios(BODIES, name, "--check", before=BEFORE)
    assert result["z"][:len(expected)] == expected and result["diagnostics"] == []


@pytest.mark.parametrize("buffers, words", [
    (1, "need 96 B of a TBufPool, which has 64 B"), (3, "cannot have 3 buffers")])
def test_a_pool_has_limits(scenarios, buffers, words):
    assert words in scenarios(BODIES, "too much", before=BEFORE, n=buffers, status=1)["diagnostics"][0]["message"]
