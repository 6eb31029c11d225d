"""Traces in code, and their files as people save them."""

import datetime
import io
import pickle

import pytest

import nodesmith
from nodesmith import Arrival, InputError, PriceChange, Scale, Shortage, Trace
from shared_data import SHARED, needs_shared
from support import CAPACITY_TYPE, ZONE

CLEAN = "time,workload,replicas\n0,shop/web,3\n5400,shop/web,1200\n90000,shop/api,0\n"
COUNTS = Trace([Scale(0, "shop/web", 3), Scale(5400, "shop/web", 1200), Scale(90000, "shop/api", 0)])
EVERYTHING = Trace(
    [
        Scale("1h", "shop/web", 5),
        Scale(43200, "=web", 6),
        Arrival(0.25, "ml/train", {"cpu": 1.234, "memory": "4Gi", "gpu": 2, "amd.com/gpu": 0}, end="2h"),
        Arrival(43201, "report", like="shop/web"),
        Shortage("3h", {"zone": "a", "capacity_type": "spot"}, end="4h"),
        Shortage("5h"),
        PriceChange("6h", 1.125, {"team": "Blue"}),
    ],
    duration="2d",
)


def read(content, **options):
    file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    file.name = "load.csv"
    return nodesmith.read_trace(file, **options)


def with_times(*times):
    rows = [f'"{time}",{event.workload},{event.replicas}' for time, event in zip(times, COUNTS, strict=True)]
    return "\n".join(["time,workload,replicas", *rows])


def test_times_may_be_seconds_text_or_timedeltas():
    times = [5400, "1h30m", "1.5 hours", "1:30:00", datetime.timedelta(minutes=90)]
    assert {Scale(time, "web", 1).time for time in times} == {5400}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Scale("soon", "web", 1), "time must be seconds"),
        (lambda: Scale(-1, "web", 1), "time must be from 0"),
        (lambda: Scale(float("nan"), "web", 1), "time must be from 0"),
        (lambda: Scale(0, "web", -1), "replicas must be from 0"),
        (lambda: Scale(0, "shop/", 1), "workload must be a name"),
        (lambda: Arrival(0, "job"), "needs requests"),
        (lambda: Arrival(0, "job", {"ram": "1Gi"}), "'ram' is no resource"),
        (lambda: Arrival(0, "job", {"memory": 512}), "give its unit"),
        (lambda: Arrival(9, "job", {"cpu": 1}, end=5), "4 s before the start"),
        (lambda: Shortage(0, {"zone": ["a", "b"]}), "one value"),
        (lambda: PriceChange(0, 0), "above 0"),
        (lambda: Trace(duration=0), "above 0"),
    ],
)
def test_an_event_that_makes_no_sense_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_short_labels_stand_for_the_well_known_ones():
    assert dict(Shortage(0, {"zone": "a", "capacity_type": "spot"}).labels) == {
        ZONE: "a",
        CAPACITY_TYPE: "spot",
    }


def test_a_sum_has_the_events_of_both_in_order_and_the_later_trace_has_the_last_word():
    first, second = Trace([Scale(9, "web", 7), Scale(1, "web", 2)], duration=60), Trace([Scale(9, "web", 3)])
    assert [(event.time, event.replicas) for event in first + second] == [(1, 2), (9, 7), (9, 3)]
    assert (first + second).duration == 60
    assert len(first) == 2


def test_a_trace_lasts_an_hour_past_its_last_departure():
    assert Trace([Arrival(0, "job", {"cpu": 1}, end="2h"), Scale("1h", "web", 1)]).duration == 3 * 3600


def test_a_trace_survives_pickle_and_its_own_file(tmp_path):
    EVERYTHING.write(tmp_path / "trace.csv")
    assert nodesmith.read_trace(tmp_path / "trace.csv") == EVERYTHING
    assert pickle.loads(pickle.dumps(EVERYTHING)) == EVERYTHING
    assert read(Trace().to_csv()) == Trace()
    assert EVERYTHING.to_csv().startswith("# nodesmith trace v1\n")
    assert ",'=web," in EVERYTHING.to_csv()
    assert repr(EVERYTHING) == "<Trace of 2d: 2 scalings, 2 pods, 2 shortages, 1 price change>"


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned with spaces": CLEAN.replace(",", "    "),
    "upper case": CLEAN.upper(),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n \n"),
    "title lines": 'sep=,\nReplicas over time, "week 5\n\n' + CLEAN,
    "a title in Latin-1": ("Café;;\n" + CLEAN.replace(",", ";")).encode("latin-1"),
    "remarks": CLEAN + "# the end, at last\n",
    "two files joined": CLEAN + CLEAN,
    "unsorted": "time,workload,replicas\n90000,shop/api,0\n0,shop/web,3\n5400,shop/web,1200",
    "other columns": ",Replicas,Note,Namespace,Workload,Time (s)\n"
    '0,3,"two\nlines",shop,web,0\n1,1200,,shop,web,5400\n2,0,x,shop,api,90000',
    "decimal commas": "time;workload;replicas\n0,0;shop/web;3,0\n1,5h;shop/web;1.200\n90 000;shop/api;0",
    "dates apart from times": "date,time,workload,replicas\n"
    "2026-01-30,9:00,shop/web,3\n2026-01-30,10:30,shop/web,1200\n2026-01-31,10:00,shop/api,0",
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_gives_the_clean_trace_however_it_was_saved(how):
    assert read(SAVED[how]) == COUNTS


@pytest.mark.parametrize(
    "times",
    [
        ("0s", "90m", "1d1h"),
        ("0:00", "1:30:00", "25:00"),
        ("0 days 00:00:00", "0 days 01:30:00", "1 day, 1:00:00"),
        ("2026-01-31T12:00:00Z", "2026-01-31t14:30:00.000+01:00", "2026-02-01 08:00:00 -0500"),
        ("2026-01-31", "2026/01/31 01:30", "2026-2-1 1:00"),
        ("31.01.2026 00:00", "31.01.2026 01:30", "01.02.2026 01:00"),
        ("1/31/2026 12:00 AM", "1/31/26 1:30 am", "2/1/2026, 1:00:00 AM"),
        ("Sat, 31 Jan 2026 12:00:00 GMT", "January 31st, 2026 1:30 PM UTC", "01-FEB-26 13:00Z"),
        ("30.1.2026 24:00", "Sat 31st Jan 26 1:30 a.m.", "1 February 2026 at 1:00 AM"),
        ("2026-01-31 01:00 GMT+01", "2026-01-31 01:30 +0000 UTC", "2026-01-31 19:30 UTC-05:30"),
        ("202601310000", "20260131T013000", "202602010100"),
        ("1769817600", "1769823000", "1769907600"),
        ("1769817600000", "1769823000000", "1769907600000"),
    ],
    ids=lambda times: times[1],
)
def test_every_spelling_of_time_gives_the_same_trace(times):
    assert read(with_times(*times)) == COUNTS


def test_a_date_that_could_be_two_days_needs_its_order():
    text = with_times("01/02/2026 00:00", "01/02/2026 01:30", "02/02/2026 01:00")
    with pytest.raises(InputError, match=r"load.csv:2: time: '01/02/2026 00:00' may be .*--date-order"):
        read(text)
    assert read(text, date_order="dmy") == COUNTS
    assert read(text, date_order="mdy").events[-1].time == 31 * 86400 + 3600


PODS = "time,end,pod,cpu,memory\n"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", None, "is empty"),
        ("0,web,3\n", 1, "expected a header"),
        ("My load\ntime,workload,count\n0,web,3\n", 2, "expected a header"),
        ("# nodesmith trace v2\n" + CLEAN, 1, "version 2"),
        ("time,start,workload,replicas\n", 1, "both give the time"),
        ("time,replicas\n0,3\n", 2, "workload: is missing"),
        (CLEAN + "\n9,web\n", 6, "replicas: is missing"),
        (CLEAN + ",web,1\n", 5, "time: is missing"),
        (CLEAN + "9,web,2.5\n", 5, "whole number"),
        (CLEAN + "9,5,web,2\n", 5, "more cells than the header"),
        (CLEAN + '9,"web,2\n10,web,3\n', 5, "quotes"),
        (CLEAN + "Total,,1203\n", 5, "not 'Total'"),
        (CLEAN + "#N/A,web,3\n", 5, "not '#N/A'"),
        (CLEAN + "#####,web,3\n", 5, "not '#####'"),
        (CLEAN + "-5,web,3\n", 5, "from 0"),
        (CLEAN + "1.5h,shop/web,7\n", 5, "contradicts line 3"),
        (CLEAN + "2026-01-31,web,1\n", 5, "does not go with '0' on line 2"),
        ("time;workload;replicas\n0;web;1.000\n", 2, "may be 1000 or 1;"),
        ('time,workload,replicas\n"1,500",web,1\n', 2, "may be 1500 or 1.5;"),
        (with_times("13/01/2026", "14/01/2026", "01/15/2026"), 4, "another order"),
        (with_times("2026-02-27", "2026-02-28", "2026-02-29"), 4, "not '2026-02-29'"),
        (with_times("2026-01-31 00:00Z", "2026-01-31 01:30", "2026-02-01"), 3, "time zone"),
        (with_times("2026-01-31 00:00 EST", "2026-01-31", "2026-02-01"), 2, "expected seconds"),
        (with_times("2026-01-30", "Jan 2026", "2026-02-01"), 3, "not 'Jan 2026'"),
        (with_times("2026-01-30", "31 Jan", "2026-02-01"), 3, "not '31 Jan'"),
        (with_times("2026-01-30", "32 Jan 26", "2026-02-01"), 3, "not '32 Jan 26'"),
        (with_times("2026-01-30", "31 Jan 2026 9am", "2026-02-01"), 3, "not '31 Jan 2026 9am'"),
        (with_times("2026-01-30", "2026-01-31 09:00 +99", "2026-02-01"), 3, "expected seconds"),
        (with_times("46053", "46053.0625", "46054.04167"), 2, "spreadsheet's number for a date"),
        (with_times("1.76982E+09", "1.76982E+09", "1.76991E+09"), 2, "lost digits"),
        (with_times("1769817600", "1769823000000", "1769907600"), 3, "one unit"),
        (PODS + "9,5,job,1,1Gi\n", 2, "before the start"),
        (PODS + "0,5,job,1,1Gi\n0,5,Total,1,1Gi\n", 3, "row of totals"),
        (PODS + "0,5,job,500M,1Gi\n", 2, "did you mean 500m"),
        (PODS + "0,5,job,1,lots\n", 2, "memory: expected a quantity"),
        ("time,pod,cpu,memory (GB)\n0,job,1,4\n", 1, "would be ignored"),
        ("time,departue,pod,cpu\n0,5,job,1\n", 1, "name it end"),
        ("time,event,zone\n0,shortage,a\n", 1, "as zone=VALUE"),
        ("time,event,labels\n0,outage,zone=a\n", 2, "one of scale, pod"),
        ('time,event,labels\n0,shortage,"zone=a,b"\n', 2, "one value for each key"),
        ("time,factor\n0,20%\n", 2, "such as 1.2"),
        ("time,end,factor\n0,9,2\n", 2, "has no end"),
    ],
)
def test_a_file_that_would_need_a_guess_is_refused_by_line(text, line, message):
    with pytest.raises(InputError, match=message) as raised:
        read(text)
    assert (raised.value.file, raised.value.line) == ("load.csv", line)
    assert str(raised.value).startswith(f"load.csv:{line}: " if line else "load.csv: ")


def test_pods_may_have_a_duration_and_quantities_as_people_write_them():
    trace = read("Arrival;Duration;Pod;CPU;Memory;GPUs;Owner\n1h;30 min;ML/Train;0,50;1,5 GiB;1;me\n")
    requests = {"cpu": "0.5", "memory": "1.5Gi", "nvidia.com/gpu": 1}
    assert trace.events == (Arrival(3600, "ml/train", requests, end=5400),)
    assert trace.notes == ["load.csv: ignored the columns Owner"]


def test_what_may_have_been_left_out_by_mistake_is_noted():
    assert read("time,event,pod,cpu\n0,pod,job,1\n9,shortage,,\n").notes == [
        "load.csv: no memory is given for 1 pod",
        "load.csv: a shortage or price change without labels holds for every node",
    ]


def test_a_file_that_is_not_there_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: cannot be read"):
        nodesmith.read_trace(tmp_path / "absent.csv")


def test_alibabas_format_is_known_by_its_header_and_has_shares_of_gpus():
    trace = read(
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time\n"
        "shares,1500,2048,1,250,,LS,Running,10,70\nplain,2000,0,0,0,,BE,Pending,20,\n"
    )
    assert trace.events == (
        Arrival(10, "shares", {"cpu": "1500m", "memory": "2048Mi", "gpu": 0.25}, end=70),
        Arrival(20, "plain", {"cpu": "2000m", "memory": "0Mi"}),
    )
    assert "Alibaba Group" in trace.notes[0]


@needs_shared
def test_the_whole_alibaba_trace_is_read_from_its_folder():
    trace = nodesmith.read_trace(SHARED / "data" / "alibaba-gpu-2023")
    assert len(trace) == 8152
    assert max(pod.end for pod in trace) == 12_902_960
    assert (
        sum(int(dict(pod.requests).get("nvidia.com/gpu", 0)) for pod in trace) == 6989 - 3078 + 32 + 60 + 352
    )
    assert sum("nodesmith.io/gpu-milli" in dict(pod.requests) for pod in trace) == 3078
