"""--report, as headless Chromium shows it."""

import csv
import html
import json
import re
import subprocess

ATTENTION = ["--kernel", "fa", "--params", "batch=1,heads=24,kv_heads=24,sq=128,skv=1024", "--tiling", "block_kv=128"]

# Runs before the page's own scripts. The test's script then has `errors`, and answers with `reply`.
PRELUDE = """<script>
const errors = [];
addEventListener('error', event => errors.push(event.message));
addEventListener('securitypolicyviolation', event => errors.push(event.blockedURI));
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(node => node.textContent);
const reply = value => { document.body.dataset.reply = JSON.stringify({...value, errors}); };
</script>"""


def browse(page, script, fragment=""):
    probe = page.with_name("probe.html")
    text = page.read_text().replace("<head>", "<head>" + PRELUDE, 1)
    probe.write_text(text.replace("</body>\n</html>", f"<script>{{{script}}}</script></body></html>"))
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
               "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1400,1000",
               f"--user-data-dir={page.parent / 'profile'}"]
    dom = subprocess.run(["chromium", *options, "--dump-dom", probe.as_uri() + fragment], capture_output=True,
                         text=True, check=True, timeout=120).stdout
    answer = re.search(r'<body data-reply="([^"]*)"', dom)
    assert answer, "the test's script did not finish"
    seen = json.loads(html.unescape(answer[1]))
    assert seen["errors"] == []
    return seen


def test_the_page_shows_every_part_and_its_timeline_answers(npusim):
    run = npusim.json(*ATTENTION, "--report", "r.html", "--trials", 2)
    page = npusim.folder / "r.html"
    assert not re.search(r"<(link|img|iframe)\b|<script[^>]*\bsrc=", page.read_text())
    seen = browse(page, """
        const inked = canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
            .filter((value, i) => i % 4 === 3 && value > 0).length;
        const opened = [timeline.from, timeline.to];
        const button = text => all('button').find(node => node.textContent === text);
        button('Whole run').click();
        button('Zoom in').click();
        const zoomed = timeline.span;

        const row = timeline.lanes.findIndex(lane => lane.pipe === 'aic_cube');
        const slice = timeline.lanes[row].slices.find(each => timeline.timeline.looks[each.look].name === 'Mmad');
        timeline.show(slice.start, slice.end - slice.start);
        const box = timeline.canvas.getBoundingClientRect();
        timeline.canvas.dispatchEvent(new PointerEvent('pointermove', {
          clientX: box.left + box.width / 2,
          clientY: box.top + Timeline.axisHeight + (row + 0.5) * timeline.laneHeight}));
        const tip = timeline.tip.hidden ? '' : timeline.tip.textContent;

        button('Whole run').click();
        const plain = timeline.canvas.toDataURL();
        document.querySelector('#critical-path .link').click();
        all('#critical-path th')[3].click();
        reply({titles: texts('h2'), ink: all('canvas').map(inked), figures: texts('.figures').join(),
               opened, zoomed, tip,
               marked: timeline.canvas.toDataURL() !== plain, findings: all('.findings li').length,
               cycles: texts('#critical-path td:nth-child(4)'), buffers: texts('.buffers strong'),
               wide: document.documentElement.scrollWidth > innerWidth});""", "#4:6")
    assert {"Findings", "Timeline", "Critical path", "Pipes", "Roofline", "Bandwidth over time", "Memory paths",
            "Buffer map", "Idle time", "Lost cycles"} <= set(seen["titles"])
    assert len(seen["ink"]) == 4 and min(seen["ink"]) > 2000
    assert f"{run['cycles']:,} cycles" in seen["figures"]
    assert (seen["opened"], seen["zoomed"]) == ([4 * 1850, 6 * 1850], run["cycles"] / 2)
    assert re.match(r"Mmad.*kernels/.*:\d+m:\d+", seen["tip"])
    assert seen["marked"] and not seen["wide"]
    assert seen["findings"] == len(run["findings"])
    assert seen["cycles"] == [f"{cycles:,}" for cycles in sorted(entry["cycles"] for entry in run["critical_path"])]
    assert {"UB", "L1", "L0C"} <= set(seen["buffers"])


def test_the_source_and_the_timeline_lead_to_each_other(npusim, habits):
    run = habits("needed barriers", "--report", "r.html")
    barrier, wait, caller = map(habits.line, ["needed barrier", "helper's wait", "helper's caller"])
    seen = browse(npusim.folder / "r.html", """
        const selected = () => texts('.listing .selected td');
        const row = number => all('.listing tr').find(node => node.cells[0].textContent === String(number));
        const marked = () => [...new Set(timeline.lanes.flatMap(lane => lane.slices
            .map(slice => timeline.timeline.looks[slice.look]).filter(look => !timeline.isDimmed(lane, look))
            .map(look => look.name)))];
        const opened = selected();
        row(%d).click();
        const ofCaller = marked();
        all('.source aside .link').find(node => node.textContent.endsWith(':%d')).click();
        const ofCallee = [selected()[0], texts('.source aside .link')];
        document.querySelector('.source aside .controls button').click();
        const zoomed = timeline.span;

        const lane = timeline.lanes.findIndex(each => each.pipe === 'aiv_mte3');
        const slice = timeline.lanes[lane].slices.find(each => timeline.timeline.looks[each.look].name === 'DataCopy');
        timeline.show(slice.start, slice.end - slice.start);
        const box = timeline.canvas.getBoundingClientRect();
        timeline.canvas.dispatchEvent(new MouseEvent('click', {
          clientX: box.left + box.width / 2,
          clientY: box.top + Timeline.axisHeight + (lane + 0.5) * timeline.laneHeight}));
        reply({opened, ofCaller, ofCallee, zoomed, picked: selected(), code: texts('.listing .text'),
               remarks: texts('.remark'), buffers: texts('.buffers i'),
               wide: document.documentElement.scrollWidth > innerWidth});""" % (caller, wait))
    assert seen["code"] == habits.source.read_text().splitlines()
    cost = next(line for line in run["lines"] if line["line"] == barrier)
    assert seen["opened"][0] == str(barrier) and seen["opened"][3] == f"{round(cost['wait_cycles']):,}"
    assert any("PipeBarrier<PIPE_ALL>" in remark for remark in seen["remarks"])
    assert "WaitFlag" in seen["ofCaller"] and "DataCopy" not in seen["ofCaller"]
    assert seen["ofCallee"] == [str(wait), [f"habits.asc:{caller}"]] and seen["zoomed"] < run["cycles"] / 4
    assert seen["picked"][-1].endswith("// store")
    assert seen["buffers"] == ["a"] and not seen["wide"]


def write_case(folder, name, last_line):
    (folder / "k.asc").write_text(f"""
        #include "kernel_operator.h"
        using namespace AscendC;
        extern "C" __global__ __aicore__ void k(GM_ADDR z) {{
          LocalTensor<float> ones(TPosition::VECOUT, 0, 64);
        #line 7 {json.dumps(name)}
          Duplicate(ones, 1.0f, 64);
          {last_line}
        }}""")
    (folder / "k.yaml").write_text(
        "{source: k.asc, entry: k, blocks: 1, args: [{name: z, dtype: fp32, shape: [64], output: true}]}")


def test_users_text_stays_text_in_every_view(npusim):
    name = "=1+1,\"</script><img src=x onerror=errors.push('ran')><!--\\.asc"
    write_case(npusim.folder, name, "")
    run = npusim.json("--case", "k.yaml", "--report", "r.html", "--trace", "t.json", "--csv", "out")
    assert name in [entry["file"] for entry in run["critical_path"]]
    seen = browse(npusim.folder / "r.html",
                  "reply({images: all('img').length, places: all('code').map(c => c.title)});")
    assert seen["images"] == 0 and f"{name}:7" in seen["places"]
    events = json.loads((npusim.folder / "t.json").read_text())["traceEvents"]
    assert f"{name}:7" in [event["args"]["code"] for event in events if event["ph"] == "X"]
    with open(npusim.folder / "out/core0.veccore0/core0.veccore0_code_exe.csv", newline="") as file:
        assert f"'{name}:7" in [row["code"] for row in csv.DictReader(file)]


def test_a_deadlock_still_gives_json_a_trace_and_a_page(npusim):
    write_case(npusim.folder, "k.asc", "WaitFlag<HardEvent::MTE2_V>(3);")
    done = npusim("--case", "k.yaml", "--json", "-", "--report", "r.html", "--trace", "t.json", "--output", "z=z.bin",
                  status=1)
    run = json.loads(done.stdout)
    assert run["completed"] is False and [each["kind"] for each in run["diagnostics"]] == ["deadlock"]
    assert "k.asc:8: error: deadlock" in done.stderr
    assert not (npusim.folder / "z.bin").exists()
    events = json.loads((npusim.folder / "t.json").read_text())["traceEvents"]
    assert "VDUPLICATE" in [event["name"] for event in events]
    seen = browse(npusim.folder / "r.html", "reply({titles: texts('h2'), failure: texts('.failure').join()});")
    assert seen["titles"] == ["The kernel stopped unfinished", "Timeline"] and "k.asc:8" in seen["failure"]


def test_a_sweep_of_problems_has_no_winner(npusim):
    sweep = ["tune", "--kernel", "elementwise", "--sweep", "shape=1024,65536"]
    npusim(*sweep, "--report", "r.html")
    seen = browse(npusim.folder / "r.html",
                  "reply({titles: texts('h2'), rows: all('tbody tr').map(row => row.className)})")
    assert "The winner" not in seen["titles"] and seen["rows"] == ["", ""]
    assert "winner of one problem" in npusim(*sweep, "--output", "z=z.bin", status=2).stderr


def test_the_pages_of_a_profile_and_a_graph_state_their_limits(npusim, root):
    (npusim.folder / "p.csv").write_text(
        "Type,Duration(us),Input Shapes,Input Data Types,Output Shapes,Output Data Types\nAbs,2,64,FLOAT,64,FLOAT\n")
    for command in (["replay", "p.csv", "--l2", "inferred"], ["flow", root / "examples/serving.yaml"]):
        limit = npusim.json(*command, "--report", "r.html")["limits"][-1]["message"]
        assert limit in browse(npusim.folder / "r.html", "reply({notes: texts('header p')})")["notes"]
