import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels import read_label_file, read_labels

HEADER = "recording,start,end,activity\n"
CLEAN = HEADER + "a,0,4.5,take_cup\na,4.5,62.5,pour_milk\na,65,70,take_cup\n"
SPANS = [("take_cup", 0, 4.5), ("pour_milk", 4.5, 62.5), ("idle", 62.5, 65), ("take_cup", 65, 70)]


@pytest.fixture
def file(tmp_path):
    def write(text, name="labels.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def spans(segments):
    return [(s.activity, round(s.start_s, 3), round(s.end_s, 3)) for s in segments]


def recordings(path, fps=None):
    return {found.recording.name: found.recording for found in read_labels([path], fps)}


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("4.5", '"4,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned by spaces": CLEAN.replace(",", "   "),
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "letter case": CLEAN.replace("a,65,70,take_cup", "A,65,70,Take Cup").replace("start", "START"),
    "stray spaces": CLEAN.replace(",", " ,\xa0 "),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "a title": "Kitchen, week 3\n\n" + CLEAN,
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "unsorted rows": HEADER + "".join(reversed(CLEAN.splitlines(True)[1:])),
    "minutes": CLEAN.replace("62.5", "01:02.5").replace("70", "0:01:10"),
    "other headings": CLEAN.replace(HEADER, "Video,Start (s),End time,Label\n"),
    "a repeated header": CLEAN.replace("a,65", HEADER + "a,65"),
    "no header": CLEAN.removeprefix(HEADER),
    "no header and no recording": CLEAN.removeprefix(HEADER).replace("a,", ""),
    "durations": "activity,start_s,duration_s\ntake_cup,0,4.5\npour_milk,4.5,58\ntake_cup,65,5",
    "milliseconds": "start_ms,end_ms,label\n0,4500,take_cup\n"
    "4500,62500,pour_milk\n65000,70000,take_cup",
    "a file for a name": CLEAN.replace("a,0", r"C:\videos\a.mp4,0"),
    "frames from 1": "1,9,take_cup,4\n10,125,pour_milk,7\n131,140,take_cup,4\n",
    "frames as decimals": "1.0,9.0,take_cup\n10.0,125.0,pour_milk\n131.0,140.0,take_cup\n",
    "frames from 0": "0 8 take_cup\n9 124 pour_milk\n130 139 take_cup\n",
    "frames that share their bounds": (
        "start_frame,end_frame,label\n0,9,take_cup\n9,125,pour_milk\n130,140,take_cup\n"
    ),
    "a label a line": "take_cup\n" * 9 + "pour_milk\n" * 116 + "idle\n" * 5 + "take_cup\n" * 10,
    "an untidy label a line": (
        "Label\r\n" + "take_cup \r\n" * 9 + "pour_milk\n" * 116 + "IDLE\n" * 5 + "Take_cup,\n" * 10
    ),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_every_form_of_a_file_gives_the_clean_result(file, form):
    assert spans(read_label_file(file(SAME_AS_CLEAN[form]), 2.0)) == SPANS


@pytest.mark.parametrize("text", ["1,200.5", "1.200,5", "1 200,5", "20:00,5", "1200.5 s"])
def test_a_long_time_is_read_however_it_is_grouped(file, text):
    (segment,) = read_label_file(file(f"start;end;activity\n0;{text};stir\n"), None)
    assert segment.end_s == 1200.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a,69,80,stir\n", "row 5: 'stir' starts at 69 s and overlaps 'take_cup' in row 4"),
        (CLEAN + "a,80,75,stir\n", "row 5: 'stir' ends at 75 s, before its start"),
        (CLEAN + "a,80,85,take_cpu\n", "row 5: 'take_cpu' looks like a misspelling of 'take_cup'"),
        (CLEAN + "a,80,nan,stir\n", "row 5: end should be a time"),
        (CLEAN + "a,-1,0,stir\n", "row 5: start should be a time"),
        (CLEAN + "a,80,1:75,stir\n", "row 5: end should be a time"),
        (CLEAN + "a,80,85,\n", "row 5: the activity needs a name"),
        (CLEAN + ",80,85,stir\n", "row 5: the recording is not named"),
        (CLEAN + "a,80,5,85,stir\n", "row 5: it has 5 cells"),
        (CLEAN + "a,1700000000,1700000005,stir\n", "row 5: .* count from the recording's start"),
        (CLEAN.replace("pour", '"pour'), "row 3: .*a quote is never closed"),
        (CLEAN + "b,0,5,stir\n", "labels 2 recordings"),
        ("start,end,start,activity\n0,1,0,stir\n", "row 1: two columns are headed 'start'"),
        ("t0,t1,activity\n0,15,stir\n", "row 1: there is no start and no end column among"),
        ("0,5,take_cup\n5,9,stir\n", "may be seconds or frames"),
        ("a,0,4,take_cup\na,5,9,stir\n", "may be seconds or frames"),
        ("1,5,take_cup\n6,9,stir\n", "pass --fps"),
        ("stir\nstir\n", "pass --fps"),
        ("start,end,activity,person\n0,1,a,p1\n1,2,b,p2\n", "row 3: .* follows one person"),
        ("start,end,activity,finished\n0,1,a,maybe\n", "row 2: finished should be yes or no"),
        (HEADER, "holds no labels"),
        ("", "holds no labels"),
    ],
)
def test_a_faulty_file_is_refused_with_its_row(file, text, message):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        read_label_file(file(text), None)


def test_text_in_another_encoding_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "labels.csv").write_bytes(CLEAN.encode("utf-16"))
    with pytest.raises(InputError, match="save it as CSV UTF-8"):
        read_label_file(tmp_path / "labels.csv", None)


@pytest.mark.parametrize(
    ("usual", "rare"), [("step_1", "step_2"), ("tray_a", "tray_b"), ("screw_lid", "unscrew_lid")]
)
def test_names_of_a_family_are_not_taken_for_misspellings(file, usual, rare):
    path = file(HEADER + f"a,0,1,{usual}\na,1,2,{rare}\na,2,3,{usual}\n")
    assert [s.activity for s in read_label_file(path, None)] == [usual, rare, usual]


@pytest.mark.parametrize("name", ["mondya", "monday."])
def test_a_slip_in_a_recordings_name_is_named(file, name):
    path = file(HEADER + f"monday,0,4,take_cup\n{name},4,9,pour_milk\nmonday,9,12,stir\n")
    with pytest.raises(InputError, match=r"row 3: the recording .* misspelling of 'monday'"):
        recordings(path)


def test_a_full_stop_after_a_short_name_is_a_slip_too(file):
    with pytest.raises(InputError, match=r"row 2: the recording 'a\.' .* misspelling of 'a'"):
        recordings(file(CLEAN.replace("a,0", "a.,0")))


def test_quotes_in_a_description_hide_no_row(file):
    text = "start,end,activity,description\n"
    text += '0,1,cut,"a board, ""wet"" or ""dry"\n1,2,stir,\n2,3,eat,\n'
    (found,) = recordings(file(text)).values()
    assert (len(found.activities), found.descriptions) == (3, {"cut": 'a board, "wet" or "dry'})


@pytest.mark.parametrize("row", ["mondays,0,3,stir", "monday2,4,9,stir", "tuesday,4,9,stir"])
def test_a_recording_of_one_row_is_not_taken_for_a_slip(file, row):
    path = file(HEADER + f"monday,0,4,take_cup\n{row}\nmonday,9,12,stir\n")
    assert len(recordings(path)) == 2


@pytest.mark.parametrize(
    ("usual", "lone", "person"),
    [("coffee-a", "coffee-b", "tom"), ("coffee a", "coffee b", ""), ("tea_tom", "tea_tim", "tim")],
)
def test_a_sibling_or_another_persons_recording_is_no_slip(file, usual, lone, person):
    rows = f"{usual},5,9,take_cup,tom\n{usual},9,12,stir,tom\n{lone},0,4,stir,{person}\n"
    assert len(recordings(file("recording,start,end,activity,person\n" + rows))) == 2


def test_a_models_spelling_wins_and_shows_a_slip(file):
    known = ("SIL", "take_cup")
    assert read_label_file(file("sil\nTAKE CUP\n"), 1, known) == (("SIL", 0, 1), ("take_cup", 1, 1))
    with pytest.raises(InputError, match="row 2: 'takecup' looks like a misspelling"):
        read_label_file(file("SIL\ntakecup\n"), 1, known)


def test_a_recording_is_marked_unfinished_by_a_column_or_a_row(file):
    text = (
        "recording,start,end,activity,person,finished\n"
        "a,0,1,stir,P1,\nb,0,1,stir,p1,no\nb,1,2,pour,,\nc,0,1,stir,,yes\nc,,,Unfinished\n"
    )
    found = recordings(file(text))
    assert [(r.finished, r.person) for r in found.values()] == [
        (True, "p1"),
        (False, "p1"),
        (False, ""),
    ]
    assert spans(found["c"].activities) == [("stir", 0, 1)]


def test_the_entity_column_gives_the_finer_levels_whose_gaps_stay_unlabelled(file):
    text = (
        "recording,start,end,activity,entity\na,1,9,take_cup,\n"
        "a,1,2,reaching,Human\na,3,4,moving,human\na,1,2,reachable,cup_1\nb,0,1,moving,human\n"
    )
    a, b = recordings(file(text)).values()
    assert spans(a.activities) == [("idle", 0, 1), ("take_cup", 1, 9)]
    assert spans(a.sub_activities) == [("reaching", 1, 2), ("moving", 3, 4)]
    assert a.affordances == {"cup_1": (("reachable", 1, 1),)}
    assert b.activities == ()


AGGREGATED = (
    "Observation id,Observation date,Description,Observation type,Source,Time offset (s),"
    "Coding duration,Media duration (s),FPS (frame/s),Subject,"
    "Observation duration by subject by observation,Behavior,Behavioral category,Behavior type,"
    "Start (s),Stop (s),Duration (s),Media file name,Image index start,Image index stop,"
    "Image file path start,Image file path stop,Comment start,Comment stop\n"
)
TABULAR = (
    "Observation id,Observation date,Description,Observation duration,Observation type,Source,"
    "Time offset (s),Media duration (s),FPS,Subject,Behavior,Behavioral category,Behavior type,"
    "Time,Media file name,Image index,Image file path,Comment\n"
)
STATES = [("pour_milk", 4.5, 62.5), ("take_cup", 0, 4.499), ("take_cup", 65, 70)]


def aggregated(events, offset_s=0.0, subject="No focal subject"):
    return AGGREGATED + "".join(
        f"first try,2026-03-01 10:00:00,,Media file,player #1:/v/a.mp4,{offset_s},70.000,80.000,"
        f"10.000,{subject},67.5,{name},Not defined,{'STATE' if end > start else 'POINT'},"
        f"{start + offset_s:.3f},{end + offset_s:.3f},NA,/v/a.mp4,,,,,,\n"
        for name, start, end in events
    )


def tabular(events):
    return TABULAR + "".join(
        f"first try,2026-03-01 10:00:00,,70.0,Media file(s),player #1:/v/a.mp4,0.0,80.000,10.000,"
        f",{name},,{kind},{time:.3f},/v/a.mp4,NA,NA,\n"
        for time, kind, name in sorted(events)
    )


EDGES = [e for name, a, b in STATES for e in ((a, "START", name), (b, "STOP", name))]


@pytest.mark.parametrize(
    "text",
    [
        aggregated([*STATES, ("cough", 3, 3)]),
        aggregated(STATES, offset_s=100.0).replace(",", "\t"),
        aggregated(STATES, offset_s=-2.5),
        tabular([*EDGES, (3, "POINT", "cough")]),
    ],
    ids=["aggregated", "a later offset", "an earlier offset", "tabular"],
)
def test_a_boris_export_gives_its_states_on_the_videos_clock(file, text):
    ((name, recording),) = recordings(file(text)).items()
    assert (name, recording.person, recording.finished) == ("a", "", True)
    assert [s.activity for s in recording.activities] == [name for name, _, _ in SPANS]
    ends_s = [end_s for _, _, end_s in SPANS]
    assert [s.end_s for s in recording.activities] == pytest.approx(ends_s, abs=0.002)


def test_boris_gives_the_person_and_the_unfinished_mark(file):
    found = recordings(file(aggregated([*STATES, ("unfinished", 70, 70)], subject="p7")))
    assert (found["a"].person, found["a"].finished) == ("p7", False)


def test_a_boris_state_that_never_stops_is_named(file):
    with pytest.raises(InputError, match="row 6: 'take_cup' starts and never stops"):
        recordings(file(tabular(EDGES[:-1])))


@given(
    st.lists(st.tuples(st.sampled_from(["cut", "stir", "idle"]), st.integers(2, 40)), min_size=1),
    st.sampled_from([",", ";", "\t"]),
    st.integers(),
)
def test_a_shuffled_table_and_a_label_a_line_agree(tmp_path_factory, runs, separator, seed):
    folder, rows, frame = tmp_path_factory.mktemp("labels"), [], 0
    for name, frames in runs:
        rows.append(separator.join([str(frame / 4), str((frame := frame + frames) / 4), name]))
    random.Random(seed).shuffle(rows)
    (folder / "t.csv").write_text("\n".join([separator.join(["start", "end", "activity"]), *rows]))
    (folder / "f.txt").write_text("".join(f"{name}\n" * frames for name, frames in runs))
    assert read_label_file(folder / "t.csv", None) == read_label_file(folder / "f.txt", 4)


def test_the_frame_tables_of_50salads_agree_with_its_frame_labels(real_data):
    root = real_data / "50salads"
    table = read_label_file(root / "segments_csv" / "rgb-01-1.txt", 30)
    frames = read_label_file(root / "groundTruth" / "rgb-01-1.txt", 30)
    assert [s.activity for s in table] == [s.activity for s in frames]
    assert [s.end_s for s in table] == pytest.approx([s.end_s for s in frames], abs=0.3)
