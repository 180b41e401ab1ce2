"""Labels as other tools and data sets write them. Each form tells the same morning."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.cli.main import main
from anticipation_ros.core.errors import InputError
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.io.labels import read_labels
from anticipation_ros.io.labels.choices import Choices

STEPS = [("take_pan", 0, 1.5), ("crack_egg", 1.5, 4), ("fry_egg", 5, 9)]
GAZE = [("pan", 0.5, 3), ("egg", 3, 8)]
MORNING = [*STEPS[:2], ("idle", 4, 5), STEPS[2]]


@pytest.fixture
def read(tmp_path):
    def read(text, name="sun.txt", fps=10, **choices):
        (tmp_path / name).write_text(text)
        read.notes = []
        found = read_labels([tmp_path / name], fps, choices=Choices(**choices), notes=read.notes)
        return {labelled.recording.name: spans(labelled.recording) for labelled in found}

    return read


def spans(recording):
    return [(s.activity, round(s.start_s, 3), round(s.end_s, 3)) for s in recording.activities]


def lines(form, steps=STEPS):
    """Fill in a line for each step: its times `a` and `b`, frames `i` and `j`, and length `d`."""
    return "".join(
        form.format(
            name=name, words=name.split("_"), a=float(a), b=float(b), d=float(b - a),
            i=round(10 * a) + 1, j=round(10 * b), ms=[round(1000 * t) for t in (a, b, b - a)],
        ) + "\n"
        for name, a, b in steps
    )  # fmt: skip


def frames(separator, gap="idle"):
    return separator.join(
        gap if name == "idle" else name
        for name, a, b in MORNING
        for _ in range(round(10 * (b - a)))
    )


def regions(steps):
    return [
        {"ranges": [{"start": round(10 * a) + 1, "end": round(10 * b)}], "timelinelabels": [name]}
        for name, a, b in steps
    ]


def annotation(by=1, cancelled=False, **controls):
    result = [
        {"from_name": name, "to_name": "video", "type": "timelinelabels", "value": value}
        for name, values in controls.items()
        for value in values
    ]
    return {"id": 70 + by, "completed_by": by, "was_cancelled": cancelled, "result": result}


def studio(*annotations, video="/data/upload/3/0f9a77c2-sun.mp4"):
    task = {"id": 5, "data": {"video": video}, "annotations": annotations}
    return json.dumps([{**task, "predictions": [annotation(steps=regions(GAZE))]}], indent=1)


def boris_7(offset):
    edges = "{a},EVENT,START\n{b},EVENT,STOP"
    edges = edges.replace("EVENT", "sun.avi,20.0,10.0,,{words[0]},,{words[1]},None,")
    return (
        f"Observation id,first,,\n,,,\nPlayer #1,sun.avi,,\n,,,\nTime offset (s),{offset},,,\n\n"
        "Time,Media file path,Total length,FPS,Subject,Behavior,Behavioral category,"
        "Modifier 1,Modifier 2,Comment,Status\n"
    ) + lines(edges, [(name, a + offset, b + offset) for name, a, b in STEPS])


ELAN = "Begin Time - ss.msec\tEnd Time - ss.msec\t"
CLOCK = "00:00:{a:06.3f}\t{a}\t00:00:{b:06.3f}\t{b}\t00:00:{d:06.3f}\t{d}"
BORIS = "Observation id,Media file,Subject,Behavior,Behavioral category,Modifiers,Behavior type,Start (s),Stop (s)\n"  # noqa: E501
FORMS = {
    "Breakfast's ranges": lines("{i}-{j} {name}  "),
    "ranges with a title and tabs": "Sunday\n" + lines("{i} - {j}\t{name}"),
    "ranges of times": lines("0:{a:04.1f}-0:{b:04.1f} {name}"),
    "GTEA's ranges": lines("<{words[0]}><{words[1]}> ({i}-{j}) [1]") + "\n<egg> (1-90)\n",
    "MS-TCN's line": "### Frame level recognition: ###\n" + frames(" "),
    "one line with commas": frames(", "),
    "blank frames": frames("\n", gap="") + "\n\n\n",
    "ELAN by column": f"{ELAN}default\tSteps\n" + lines("{a}\t{b}\t\t{name}"),
    "ELAN by column in ms, as CSV": '"Begin Time - msec","Duration - msec","Steps"\n'
    + lines('{ms[0]},{ms[2]},"{name} [a7]"'),
    "ELAN with its media": '"#file:///v/sun.mp4 -- offset: 0"\n'
    "Begin Time - hh:mm:ss.ms\tEnd Time - hh:mm:ss.ms\tSteps\n"
    + lines("00:00:{a:06.3f}\t00:00:{b:06.3f}\t{name}"),
    "ELAN by row": lines(f"Steps\t\t{CLOCK}\t{{name}}"),
    "ELAN by row with a numbered participant": lines("Steps\t7\t{a}\t{b}\t{d}\t{name}"),
    "ELAN by row in ms": lines("Steps\tp1\t{ms[0]}\t{ms[1]}\t{name}"),
    "ELAN by row with no names": lines(f"{CLOCK}\t{{name}}"),
    "BORIS 7 with an offset": boris_7(12.5),
    "BORIS 7 with a negative offset": boris_7(-3),
    "BORIS 7 aggregated": BORIS + lines("first,sun.avi,,{words[0]},,None|{words[1]},STATE,{a},{b}"),
    "BORIS categories in turn": BORIS + lines("first,sun.avi,,{name},{words[0]},,STATE,{a},{b}"),
    "Label Studio": studio(
        annotation(steps=regions(STEPS)), annotation(2, True, steps=regions(GAZE))
    ),
    "Label Studio on local files": studio(
        annotation(steps=regions(STEPS)), video="/data/local-files/?d=week%201/sun.mp4"
    ),
    "Label Studio's JSON-MIN": json.dumps(
        [{"video": "s3://v/sun.mp4", "id": 5, "steps": regions(STEPS), "annotator": 1}]
    ),
    "Label Studio's sound track": studio(
        annotation(steps=[{"start": a, "end": b, "channel": 0, "labels": [n]} for n, a, b in STEPS])
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_labels(read, form):
    assert read(FORMS[form]) == {"sun": MORNING}


@pytest.mark.parametrize(
    "text",
    [
        lines("Steps\t\t{a}\t{b}\t{d}\t{name}\tFILE.eaf\t/v/FILE.eaf"),
        '"#FILE.eaf"\n' + lines("Steps\t\t{a}\t{b}\t{d}\t{name}"),
        f"{ELAN}Steps\tFile\tFile path\n" + lines("{a}\t{b}\t{name}\tFILE.eaf\t/v/FILE.eaf"),
    ],
    ids=["by row", "above the rows", "by column"],
)
def test_an_elan_export_of_several_files_names_their_recordings(read, text):
    found = read(text.replace("FILE", "mon") + text.replace("FILE", "tue"))
    assert found == {"mon": MORNING, "tue": MORNING}


PARALLEL = {
    "ELAN by column": f"{ELAN}Steps\tGaze\n"
    + lines("{a}\t{b}\t{name}\t")
    + lines("{a}\t{b}\t\t{name}", GAZE)
    + "6.0\t7.0\tfry_egg\tegg\n",
    "ELAN by row": lines("Steps\t\t{a}\t{b}\t{name}") + lines("Gaze\t\t{a}\t{b}\t{name}", GAZE),
    "BORIS categories": BORIS
    + lines("first,sun.avi,,{name},Steps,,STATE,{a},{b}")
    + lines("first,sun.avi,,{name},Gaze,,STATE,{a},{b}", GAZE),
    "BORIS subjects": BORIS
    + lines("first,sun.avi,Steps,{name},,,STATE,{a},{b}")
    + lines("first,sun.avi,Gaze,{name},,,STATE,{a},{b}", GAZE),
    "Label Studio's tags": studio(annotation(Steps=regions(STEPS), Gaze=regions(GAZE))),
    "a table": "start,end,label,tier\n"
    + lines("{a},{b},{name},Steps")
    + lines("{a},{b},{name},Gaze", GAZE),
}


@pytest.mark.parametrize("form", PARALLEL)
def test_parallel_labels_are_named_and_one_can_be_picked(read, form):
    with pytest.raises(InputError, match=r"'Steps' and 'Gaze'.* --tier"):
        read(PARALLEL[form])
    with pytest.raises(InputError, match=r"--tier names 'Hands', but .* 'Steps' and 'Gaze'"):
        read(PARALLEL[form], tiers=("Hands",))
    assert read(PARALLEL[form], tiers=("steps",)) == {"sun": MORNING}
    assert read(PARALLEL[form], tiers=("Gaze",)) == {"sun": [("idle", 0, 0.5), *GAZE]}


def test_two_annotators_of_one_video_are_not_mixed(read):
    text = studio(annotation(1, steps=regions(GAZE)), annotation(2, steps=regions(STEPS)))
    with pytest.raises(InputError, match="parallel annotators '1' and '2'"):
        read(text)
    assert read(text, tiers=("2",)) == {"sun": MORNING}
    with pytest.raises(InputError, match="pass --fps, with the frameRate"):
        read(text, fps=None)


def test_boris_modifiers_can_be_left_out(read):
    found = read(boris_7(0), columns=(("activity", "Behavior"),))
    assert [name for name, _, _ in found["sun"]] == ["take", "crack", "idle", "fry"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('{\n "sun": {\n  "annotations": []\n }\n}\n', "is JSON, but no export"),
        ('[{"data": {"text": "a"}, "annotations": [{"result": [{"value": 3}]}]}]', "is JSON"),
        ('{"a": 1}\n{"a": 2}\n', "seems to be JSON"),
        ('<?xml version="1.0"?>\n<ANNOTATION_DOCUMENT FORMAT="3.0">\n', "ELAN's own file"),
        ('<?xml version="1.0"?>\n<annotations>\n</annotations>\n', "XML"),
        ("1\n00:00:01,000 --> 00:00:02,000\nfry the egg\n", "subtitles"),
        ("sun:\n  start: 1\n  end: 2\n  label: fry\n", "YAML"),
        ("0 SIL\n1 take_pan\n2 fry_egg\n", "a numbered list"),
        ("0,fry\n1,fry\n2,fry\n", "a numbered list"),
        ("0.5 0.25 0.125\n0.1 0.2 0.3\n", "numbers"),
        ("0.5\n0.5\n0.5\n0.25\n", "numbers"),
        ("sun.mp4\nmon.mp4\ntue.mp4\n", "a list of files"),
        ("take_pan\ncrack_egg\nfry_egg\n", "a list of steps"),
        ("take_pan crack_egg fry_egg\n", "a list of steps"),
        ("0-4 take_pan\n4-9 fry_egg\n", "seconds or frames"),
        ("Steps\t\t2\t6\t4\tfry_egg\n", "seconds or milliseconds"),
        ("Begin Time - PAL\tEnd Time - PAL\tSteps\n00:00:01:05\t00:00:02:00\tfry\n", "as ss.msec"),
        ("1-15 take_pan\n16-40 crack_egg\n41 fry_egg\n", "row 3: it is no range"),
    ],
)
def test_a_file_that_is_not_plainly_labels_is_named_for_what_it_seems(read, text, kind):
    with pytest.raises(InputError, match=kind):
        read(text)


PUBLISHED = "clip_id,video_id,start_timestamp,stop_timestamp,start_frame,stop_frame,verb,noun\n"
NARRATION = "7,sun,00:00:{a:05.2f},00:00:{b:05.2f},{ms[0]},{ms[1]},{words[0]},{words[1]}"
VERB_NOUN = (("activity", "verb+noun"),)


def test_a_missing_column_is_named_with_the_headings_and_can_be_given(read):
    text = PUBLISHED + lines(NARRATION)
    with pytest.raises(InputError, match=r"no activity column among .*'clip_id'.* and 'noun'"):
        read(text)
    with pytest.raises(InputError, match="names 'nuon', but the headings are 'clip_id'"):
        read(text, columns=(("activity", "verb+nuon"),))
    with pytest.raises(InputError, match="did you mean 'activity'"):
        read(text, columns=(("activty", "verb"),))
    named = (*VERB_NOUN, ("recording", "video_id"))
    assert read(text, columns=named) == {"sun": MORNING}
    in_ms = (("start_ms", "start_frame"), ("end_ms", "stop_frame"))
    assert read(text, columns=(*named, *in_ms)) == {"sun": MORNING}


def test_a_column_can_be_given_another_use_or_none(read):
    assert read("start,end,task\n" + lines("{a},{b},{name}"), columns=(("activity", "task"),)) == {
        "sun": MORNING
    }
    text = "start,end,label,task\n" + lines("{a},{b},{name},{i}")
    with pytest.raises(InputError, match="pass --column task= to ignore"):
        read(text)
    assert read(text, columns=(("task", ""),)) == {"sun": MORNING}


def test_in_a_small_overlap_the_later_label_counts(read):
    text = "start,end,label\n0,1.8,take_pan\n1.5,4,crack_egg\n5,9,fry_egg\n6,6.4,salt\n"
    salted = [("fry_egg", 5, 6), ("salt", 6, 6.4), ("fry_egg", 6.4, 9)]
    assert read(text) == {"sun": [*MORNING[:3], *salted]}
    assert "overlap in 2 places, by up to 0.4 s" in read.notes[0]
    with pytest.raises(InputError, match=r"--overlap 1\.5 would let"):
        read(text.replace("1.8", "3"))
    assert read(text.replace("1.8", "3"), overlap_s=1.5) == {"sun": [*MORNING[:3], *salted]}


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9)), min_size=1, max_size=8, unique=True)
)
def test_each_moment_goes_to_the_label_that_started_last(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("overlaps") / "a.csv"
    path.write_text("start,duration,label\n" + "".join(f"{a},{d},s{a}_{d}\n" for a, d in rows))
    (found,) = read_labels([path], None, choices=Choices(overlap_s=9))
    shown = [name for name, a, b in spans(found.recording) for _ in range(round(b - a))]
    assert len(shown) == max(a + d for a, d in rows)
    for second, name in enumerate(shown):
        under_way = [(a, -d) for a, d in rows if a <= second < a + d]
        assert name == ("s{}{}".format(*max(under_way)).replace("-", "_") if under_way else "idle")


def test_all_bad_rows_are_reported_at_once(read):
    bad = "-1,-1,a\n0,9,b\n3,12,c\n20,15,d\n30,31,\n40,41,e,f\n" + "-1,5,g\n" * 40
    with pytest.raises(InputError) as error:
        read("start,end,label\n" + bad)
    said = str(error.value)
    assert "45 faults" in said and "row 3:" not in said
    for cause in (
        "2: start should",
        "4: 'c' starts",
        "5: 'd' ends",
        "6: the activity",
        "7: it has",
    ):
        assert f"row {cause}" in said
    assert said.endswith("46, 47")


def test_tasks_descriptions_and_model_labelled_rows_reach_the_data_set(tmp_path):
    (tmp_path / "labels.csv").write_text(
        "recording,start,end,activity,task,description,labelled_by\n"
        'mon,0,2,fry,eggs,"a pan, on the hob",\ntue,0,2,fry,,,Model\n'
    )
    (tmp_path / "people.csv").write_text("recording,task\ntue,toast\n")
    data = load_dataset(tmp_path)
    assert [r.task for r in data.recordings] == ["eggs", "toast"]
    assert data.recordings[0].descriptions == {"fry": "a pan, on the hob"}
    (note,) = data.notes
    assert "rows of tue are still model-labelled" in note


def test_a_folder_may_hold_its_labels_as_json(tmp_path):
    (tmp_path / "project-3.json").write_text(FORMS["Label Studio"])
    assert spans(load_dataset(tmp_path, fps=10).recordings[0]) == MORNING


def test_the_commands_pass_the_choices_on(tmp_path, capsys):
    text = PARALLEL["a table"].replace("label", "what").replace("0.0,1.5", "0.0,2.5")
    (tmp_path / "sun.csv").write_text(text)
    options = ["--tier", "Steps", "--column", "activity=what", "--overlap", "1"]
    assert main(["convert", str(tmp_path), "sun", "--out", str(tmp_path / "b"), *options]) == 0
    assert "overlap in 1 place" in capsys.readouterr().err
    assert spans(load_dataset(tmp_path / "b").recordings[0]) == MORNING
