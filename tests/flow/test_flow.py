"""The worked examples of GE's DataFlow attributes, and what must hold for any graph."""

import json
import random

import onnx
import pytest
from onnx import TensorProto, helper


@pytest.fixture
def flow(npusim, tmp_path):
    def run(inputs, nodes, outputs=None, status=0, **attributes):
        graph = {"inputs": inputs, "nodes": nodes, "outputs": outputs or [nodes[-1]["name"]], **attributes}
        (tmp_path / "graph.yaml").write_text(json.dumps(graph, indent=1))
        return npusim("flow", "graph.yaml", status=status).stderr if status else npusim.json("flow", "graph.yaml")
    return run


def source(name="x", shape=(3, 2), **keys):
    return {"name": name, "shape": shape, **keys}


def node(*inputs, name="f", service_ms=0, **keys):
    return {"name": name, "service_ms": service_ms, "inputs": inputs, **keys}


def messages(name, *arrivals):
    return source(name, messages=[{"at_ms": at, "transaction": transaction} for transaction, at in arrivals])


def fields(records, *keys):
    return [tuple(record[key] for key in keys) if len(keys) > 1 else record[keys[0]] for record in records]


def launches(result, *keys, name="f"):
    return fields(result["nodes"][name]["launches"], *keys)


def results(result, *keys, name="f"):
    return fields(result["outputs"][name]["deliveries"], *keys)


@pytest.mark.parametrize("rule, arrivals, expected, queued", [
    ({"batch_size": 3, "slide_stride": 1}, [0, 1, 2, 3, 4, 5], [(2, 3, 3), (3, 3, 3), (4, 3, 3), (5, 3, 3)], 0),
    ({"batch_size": 3}, [0, 1, 2, 3, 4, 5, 6], [(2, 3, 3), (5, 3, 3)], 1),
    ({"batch_size": 3, "timeout": 10}, [0, 4, 15, 33], [(10, 2, 2), (20, 1, 1), (43, 1, 1)], 0),
    ({"batch_size": 3, "timeout": 10, "padding": True}, [0, 4, 15, 33], [(10, 2, 3), (20, 1, 3), (43, 1, 3)], 0),
    ({"batch_size": 5, "slide_stride": 2, "timeout": 100, "padding": True}, [0] * 7,
     [(0, 5, 5), (0, 5, 5), (100, 3, 5), (200, 1, 5)], 0),
])
def test_count_batch(flow, rule, arrivals, expected, queued):
    result = flow([source(arrivals_ms=arrivals)], [node({"from": "x", "count_batch": rule})])
    assert launches(result, "ready_ms", "batch", "shape") == [(at, batch, [rows, 3, 2]) for at, batch, rows in expected]
    assert result["messages"]["queued"] == queued


def test_a_bad_message_discards_the_cache_and_the_node_lives_on(flow):
    fed = source(messages=[{}, {"shape": [5]}, {}, {"return_code": 7}, {"flags": "eos"}, {}])
    result = flow([fed], [node({"from": "x", "count_batch": {"batch_size": 2}})])
    assert results(result, "return_code") == [164000, 7, 0] and result["drops"]["batch_error"] == 4


def span(start, end, *flags, **keys):
    return {"start": start, "end": end, "flags": flags, **keys}


TEN = [span(0, 5), span(5, 10)]


@pytest.mark.parametrize("rule, fed, expected", [
    ({"window": 10}, TEN + [span(10, 13, "seg")], [(0, 10, [2, 3, 2]), (10, 13, [1, 3, 2])]),
    ({"window": 10, "drop_remainder": True}, TEN + [span(10, 13, "seg")], [(0, 10, [2, 3, 2])]),
    ({"window": -1, "dim": 0}, [span(0, 4, shape=[2, 3]), span(9, 20, "seg", shape=[5, 3])], [(0, 20, [7, 3])]),
    ({"window": 1}, [span(0, 0)], []),
    ({"window": 1}, [span(0, 0), span(0, 0, "eos")], [(0, 0, [2, 3, 2])]),
])
def test_time_batch(flow, rule, fed, expected):
    result = flow([source(messages=fed)], [node({"from": "x", "time_batch": rule})])
    assert results(result, "start", "end", "shape") == expected


def test_a_dropped_remainder_still_passes_eos_on(flow):
    rule = {"window": 10, "drop_remainder": True}
    result = flow([source(messages=TEN + [span(10, 13, "eos")])], [node({"from": "x", "time_batch": rule})])
    assert results(result, "eos", "shape") == [(False, [2, 3, 2]), (True, None)]
    assert result["drops"]["drop_remainder"] == 1


def test_a_message_past_the_window_loses_the_batch(flow):
    result = flow([source(messages=[span(0, 6), span(6, 12)])], [node({"from": "x", "time_batch": {"window": 10}})])
    assert results(result, "return_code") == [164000] and result["drops"]["batch_error"] == 2


def aligned(flow, x, y, **rule):
    return flow([messages("x", *x), messages("y", *y)], [node("x", "y")], inputs_align=rule,
                contains_n_mapping_node=True)


def test_alignment_pairs_by_transaction(flow):
    result = aligned(flow, [(1, 0), (2, 2)], [(2, 1), (1, 3)], max_cache_num=8)
    assert launches(result, "transaction", "start_ms") == [(2, 2), (1, 3)]
    assert launches(aligned(flow, [(1, 0), (2, 2)], [(2, 1), (1, 3)]), "transaction") == [1, 2]


def test_the_smallest_key_is_evicted_not_the_oldest(flow):
    result = aligned(flow, [(5, 0), (4, 2)], [(3, 1)], max_cache_num=2)
    assert results(result, "transaction", "return_code") == [(3, 364000)]


@pytest.mark.parametrize("limit, groups, dropout, partial, dropped", [
    (256, 256, False, 0, 0), (256, 258, False, 2, 0), (10, 12, True, 0, 2)])
def test_the_cache_limit(flow, limit, groups, dropout, partial, dropped):
    x, y = ([(t, 0) for t in range(first, groups + 1, 2)] for first in (2, 1))
    result = aligned(flow, x, y, max_cache_num=limit, dropout=dropout)
    assert (len(results(result, "return_code")), result["drops"]["align_dropout"]) == (partial, dropped)
    assert result["messages"]["queued"] == limit


def test_alignment_times_out(flow):
    result = aligned(flow, [(1, 5)], [], max_cache_num=4, timeout=20)
    assert results(result, "at_ms", "return_code") == [(25, 364000)]


def test_an_exception_purges_its_transaction_alone(flow):
    nodes = [node("z", name="guard", **{"raise": {"transaction": 7, "code": 3, "context": 9}}), node("x", "y")]
    inputs = [messages("x", (7, 0), (8, 3)), messages("y", (7, 2), (8, 4)), messages("z", (7, 1), (8, 1))]
    result = flow(inputs, nodes, ["f", "guard"], enable_exception_catch=True, inputs_align={"max_cache_num": 8})
    assert launches(result, "transaction") == [8] and result["drops"]["exception"] == 3
    assert fields(result["exceptions"], "transaction", "code", "context") == [(7, 3, 9)]


@pytest.mark.parametrize("flag, policy, route", [
    ("balance_scatter", "no_affinity", 6), ("balance_gather", "row_affinity", 2),
    ("balance_gather", "col_affinity", 3)])
def test_balance_labels(flow, flag, policy, route):
    balance = {"rows": 2, "cols": 3, "policy": policy, "cells": [[1, 2]]}
    result = flow([source(arrivals_ms=[0])], [node("x", balance=balance, **{flag: True})])
    assert results(result, "data_label", "route_label") == [(6, route)]


def test_messages_of_one_route_follow_each_other_to_a_replica(flow):
    balance = {"rows": 2, "cols": 2, "policy": "row_affinity", "cells": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    nodes = [node("x", name="split", balance_gather=True, balance=balance), node("split", replicas=2, service_ms=1)]
    result = flow([source(arrivals_ms=[0])], nodes, contains_n_mapping_node=True)
    assert sorted(launches(result, "replica")) == [0, 0, 1, 1]


@pytest.mark.parametrize("n_mapping, order", [(False, [1, 2]), (True, [2, 1])])
def test_replicas_keep_the_order_unless_the_graph_is_n_mapping(flow, n_mapping, order):
    fed = source(messages=[{"shape": [4096, 4096]}, {"shape": [16]}])
    result = flow([fed], [node("x", kernel="elementwise", params={"op": "relu"}, replicas=2)],
                  contains_n_mapping_node=n_mapping)
    assert results(result, "transaction") == order


def test_service_time_is_the_kernel_at_the_batchs_shape(flow, npusim):
    batched = {"from": "x", "count_batch": {"batch_size": 3, "timeout": 10}}
    result = flow([source(shape=[1 << 20], arrivals_ms=[0, 4, 15])], [node(batched, kernel="softmax")])
    for start, end, batch in launches(result, "start_ms", "end_ms", "batch"):
        alone = npusim.json("--kernel", "softmax", "--params", f"shape={batch}x{1 << 20}")
        assert (end - start) * 1e3 == pytest.approx(alone["time_us"], abs=1e-3)


def test_a_case_file_and_an_invoked_subgraph_serve_too(flow, npusim, root):
    case = str(root / "examples" / "add.yaml")
    result = flow([source(arrivals_ms=[0])], [node("x", service_ms=1, invoke_keys=["sum"])],
                  subgraphs={"sum": {"case": case}})
    assert launches(result, "end_ms") == [pytest.approx(1 + npusim.json("--case", case)["time_us"] / 1e3, abs=1e-6)]


@pytest.mark.parametrize("rows, runs, dims", [("batch", 1, ["--dim", "batch=6"]), (2, 3, [])])
def test_a_model_runs_at_the_batchs_size_or_as_often_as_its_own_needs(flow, npusim, tmp_path, rows, runs, dims):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT16, [rows, 65536]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Softmax", ["x"], ["y"])], "test", [x], [y])
    onnx.save(helper.make_model(graph), tmp_path / "model.onnx")
    result = flow([source(shape=[65536], arrivals_ms=[0] * 6)],
                  [node({"from": "x", "count_batch": {"batch_size": 6}}, onnx="model.onnx")])
    alone = npusim.json("onnx", "model.onnx", *dims)["time_us"]
    assert launches(result, "end_ms") == [pytest.approx(runs * alone / 1e3, abs=1e-6)]
    assert results(result, "shape") == [[6, 65536]]


def test_functions_of_a_node_take_their_own_ports(flow):
    functions = [{"name": "a", "inputs_index": [0], "outputs_index": [0], "service_ms": 1},
                 {"name": "b", "inputs_index": [1, 2], "outputs_index": [1], "service_ms": 2, "stream_input": True}]
    result = flow([source(name, arrivals_ms=[at]) for name, at in (("x", 0), ("y", 10), ("z", 20))],
                  [{"name": "f", "inputs": ["x", "y", "z"], "outputs": 2, "func_list": functions}], ["f", "f.1"])
    assert launches(result, "function", "end_ms") == [("f/a", 1), ("f/b", 12), ("f/b", 22)]


def test_a_transfer_costs_latency_and_bandwidth(flow):
    result = flow([source(shape=[500_000], arrivals_ms=[0])], [node("x", name="e"), node("e", device=1)],
                  link={"latency_us": 100, "bandwidth_gb_per_s": 2})
    assert launches(result, "ready_ms") == [0.6]


def test_a_poisson_queue_waits_as_theory_says(flow):
    result = flow([source(rate_per_s=800, count=200_000, distribution="poisson")], [node("x", service_ms=1)])
    assert result["device_use"] == pytest.approx(0.8, rel=0.02)
    # Pollaczek and Khinchine: the wait is use / (2 (1 - use)) services.
    assert result["latency_ms"]["mean"] == pytest.approx(3, rel=0.05)


def test_attributes_without_effect_warn(flow):
    result = flow([source(arrivals_ms=[0])], [node({"from": "x", "count_batch": {"batch_size": 1, "dim": 1}})])
    assert len(result["warnings"]) == 1 and "no effect" in result["warnings"][0]


COUNT = {"count_batch": {"batch_size": 2}}
CATCH = {"enable_exception_catch": True, "inputs_align": {"max_cache_num": 1}}


@pytest.mark.parametrize("edge, keys, attributes, words", [
    ({**COUNT, "time_batch": {"window": 1}}, {}, {}, "not both"),
    (COUNT, {}, CATCH, "batching cannot"),
    ({}, {}, {"enable_exception_catch": True}, "needs alignment"),
    ({"count_batch": {"batch_size": 0}}, {}, {}, "'batch_size' is '0'"),
    ({"count_batch": {"batch_size": 2, "slide_stride": 3}}, {}, {}, "'slide_stride' is '3'"),
    ({"time_batch": {"window": -3}}, {}, {}, "'window' is '-3'"),
    ({"time_batch": {"window": 1, "dim": -2}}, {}, {}, "'dim' is '-2'"),
    ({}, {}, {"inputs_align": {"max_cache_num": 1, "timeout": 0}}, "'timeout' is '0'"),
    ({}, {"balance_scatter": True, "balance_gather": True}, {}, "exclude each other"),
    ({}, {"balance_scatter": True, "balance": {"policy": "row_affinity"}}, {}, "only the policy"),
    ({}, {"raise": {"every": 2}}, {}, "needs 'enable_exception_catch"),
    ({}, {"raise": {"every": 2}, "stream_input": True}, CATCH, "cannot raise"),
    ({"queue_depth": 0}, {}, {}, "'queue_depth' is '0'"),
    ({"from": "xx"}, {}, {}, "no input or node is named 'xx'"),
])
def test_illegal_graphs_are_refused(flow, edge, keys, attributes, words):
    message = flow([source(arrivals_ms=[0])], [node({"from": "x", **edge}, **keys)], status=2, **attributes)
    assert message.startswith("error: graph.yaml") and words in message


@pytest.mark.parametrize("seed", range(60))
def test_every_message_is_delivered_dropped_or_queued(flow, seed):
    pick = random.Random(seed)
    counts = {name: pick.randint(0, 200) for name in "xy"}
    inputs = [source(name, count=count, rate_per_s=pick.choice([300, 3000]), distribution="poisson", eos=True,
                     seg_every=7, when_full=pick.choice(["wait", "drop"])) for name, count in counts.items()]
    catches = seed % 4 == 0

    def edge(name):
        rules = [{}, {"time_batch": {"window": pick.choice([-1, 3]), "drop_remainder": pick.random() < 0.5}},
                 {"count_batch": {"batch_size": 4, "slide_stride": pick.randint(0, 4), "timeout": pick.choice([0, 2])}}]
        return {"from": name, "queue_depth": pick.choice([1, 4, 64]), **({} if catches else pick.choice(rules))}

    nodes = [node(*map(edge, sources), name=name, service_ms=pick.random(), replicas=pick.randint(1, 3),
                  **({"raise": {"every": 9}} if catches else {}))
             for name, sources in (("a", "x"), ("b", "ay"), ("c", "b"))]
    alignment = {"max_cache_num": pick.randint(catches, 3), "timeout": pick.choice([-1, 3]), "dropout": seed % 2 == 1}
    result = flow(inputs, nodes, inputs_align=alignment, enable_exception_catch=catches)
    fate = result["messages"]
    assert fate["fed"] == sum(counts.values()) == fate["delivered"] + fate["dropped"] + fate["queued"]
    assert fate["dropped"] == sum(result["drops"].values())
    assert all(queue["max_depth"] <= queue["capacity"] for queue in result["queues"])


def test_the_example_sweeps_batch_sizes(npusim, root):
    single, batched = npusim.json("flow", root / "examples" / "serving.yaml", "--sweep", "batch_size=1,16")["sweep"]
    assert batched["throughput_per_s"] > single["throughput_per_s"] and batched["device_use"] < single["device_use"]


def test_a_sweep_of_replicas_keeps_the_listed_devices(npusim, flow):
    nodes = [node("x", name="e", service_ms=1, device=1), node("e", service_ms=2, devices=[0, 2])]
    base = flow([source(rate_per_s=10000, count=100)], nodes)
    swept = npusim.json("flow", "graph.yaml", "--sweep", "f.replicas=2")["sweep"]
    assert fields(swept, "throughput_per_s") == [base["throughput_per_s"]]


def test_until_ms_cuts_a_run_short_but_never_lengthens_it(flow):
    graph = [source(arrivals_ms=[0, 1, 2, 3])], [
        node({"from": "x", "count_batch": {"batch_size": 2, "timeout": 1000}}, service_ms=1)]
    assert flow(*graph, until_ms=500)["throughput_per_s"] == flow(*graph)["throughput_per_s"] == 1000
    assert flow(*graph, until_ms=2.5)["messages"]["delivered"] == 2


def test_collect_joins_the_calls_of_a_stream_and_warns_of_those_left(flow):
    result = flow([source(arrivals_ms=list(range(10)))], [node("x", collect=4, stream_input=True)])
    assert results(result, "at_ms") == [3, 7]
    assert "'f' ends with 2 messages" in result["warnings"][0]


def test_a_graph_that_stalls_says_so(flow):
    result = flow([source(rate_per_s=1000, count=50), source("y", arrivals_ms=[0])], [node("x", "y")], queue_depth=2)
    assert "stalled" in result["warnings"][0]


def test_operands_of_a_product_must_fit(flow):
    inputs = [source("a", (8, 64), arrivals_ms=[0]), source("b", (128, 32), arrivals_ms=[0])]
    assert "cannot be multiplied" in flow(inputs, [node("a", "b", kernel="matmul")], status=2)


def test_one_call_has_a_limit_on_its_results(flow):
    scatter = node("x", emit=65536, balance_scatter=True, balance={"rows": 30})
    assert "1966080 results" in flow([source(arrivals_ms=[0])], [scatter], status=2)


@pytest.mark.parametrize("late_ms, warns", [(90, False), (110, True)])
def test_routes_that_are_forgotten_too_soon_get_a_warning(npusim, late_ms, warns):
    (npusim.folder / "late.yaml").write_text(f"""
queue_depth: 4096
inputs_align: {{max_cache_num: 1024}}
inputs:
  - &early {{name: early, shape: [8], rate_per_s: 10000, count: 2000}}
  - {{<<: *early, name: late, first_ms: {late_ms}}}
nodes: [{{name: pair, service_ms: 0.1, replicas: 3, inputs: [early, late]}}]
outputs: [pair]""")
    assert ("routes of 1,024 transactions" in npusim("flow", "late.yaml").stderr) == warns


def test_a_cases_params_follow_the_batch(flow, npusim, root):
    case = str(root / "examples" / "gelu.yaml")
    result = flow([source(shape=[512], arrivals_ms=[0] * 3)],
                  [node({"from": "x", "count_batch": {"batch_size": 3}}, case=case,
                        params={"rows": "$0", "columns": "$1"})])
    alone = npusim.json("--case", case, "--params", "rows=3,columns=512")["time_us"]
    assert launches(result, "end_ms") == [pytest.approx(alone / 1e3, abs=1e-6)]
    assert results(result, "shape") == [[3, 512]]


@pytest.mark.parametrize("device, link, is_guess", [
    (0, {}, False), (1, {}, True), (1, {"latency_us": 1}, True),
    (1, {"latency_us": 1, "bandwidth_gb_per_s": 9}, False)])
def test_a_link_that_is_guessed_is_stated_if_it_is_used(flow, device, link, is_guess):
    result = flow([source(arrivals_ms=[0], device=device)], [node("x")], link=link)
    assert ("a guess" in result["limits"][-1]["message"]) == is_guess
