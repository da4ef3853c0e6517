from pathlib import Path

import pytest

from daftgan_core import InputError
from daftgan_core.batch.jobs import Status
from daftgan_core.batch.plan import BatchRequest, make_plan


@pytest.fixture
def plan(tmp_path, monkeypatch, faked):
    monkeypatch.chdir(tmp_path)

    def make(names, masks="m", output="o", **options):
        for name in names.split():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()
        return make_plan(BatchRequest(Path("p"), Path(masks), Path(output), **options))

    return make


def pairs(plan):
    return {
        item.name: (Path(item.mask).name, Path(item.output).relative_to(Path.cwd()).as_posix()) for item in plan.waiting
    }


def test_masks_pair_by_stem_in_any_case_extension_and_suffix(plan):
    photos = (
        "p/A.JPG p/b.png p/c.heic p/d.tif p/e.jpg p/e.png p/caf\u00e9.jpg p/.hidden.jpg p/A.xmp p/._A.JPG p/sub/z.jpg"
    )
    made = plan(
        f"{photos} m/a.png m/B_mask.BMP m/c-MASK.jpg m/d_mask001.png m/e.jpg.png m/e.png.png m/cafe\u0301.png m/x.db"
    )
    assert pairs(made) == {
        "A.JPG": ("a.png", "o/A.JPG"),
        "b.png": ("B_mask.BMP", "o/b.png"),
        "c.heic": ("c-MASK.jpg", "o/c.tif"),
        "caf\u00e9.jpg": ("cafe\u0301.png", "o/caf\u00e9.jpg"),
        "d.tif": ("d_mask001.png", "o/d.tif"),
        "e.jpg": ("e.jpg.png", "o/e.jpg"),
        "e.png": ("e.png.png", "o/e.png"),
    }
    assert len(made.results) == 7 and made.notes == []


def test_masks_in_the_photos_folder(plan):
    made = plan("p/a.jpg p/a_mask.png p/face_mask.jpg p/face_mask_mask.png", masks="p")
    assert {name: mask for name, (mask, _) in pairs(made).items()} == {
        "a.jpg": "a_mask.png",
        "face_mask.jpg": "face_mask_mask.png",
    }


def test_subfolders_are_mirrored_but_not_the_masks_or_the_output(plan):
    made = plan("p/a.jpg p/x/a.jpg p/m/a.png p/m/X/a.png p/o/old.jpg p/.git/a.jpg", "p/m", "p/o", recursive=True)
    assert (
        pairs(made) == {"a.jpg": ("a.png", "p/o/a.jpg"), "x/a.jpg": ("a.png", "p/o/x/a.jpg")} and len(made.results) == 2
    )


def test_every_problem_is_listed(plan):
    made = plan(
        "p/a.jpg p/b.jpg p/b.png p/c.jpg p/d.jpg m/a.png m/a_mask.png m/b.png m/d.png m/z.png o/d.tif", format="TIF"
    )
    errors = {result.item.name: result.error or result.status for result in made.results}
    assert errors.pop("d.jpg").endswith("this batch did not write it; add --overwrite to replace it")
    assert errors == {
        "a.jpg": "more than one mask fits it: a.png, a_mask.png",
        **dict.fromkeys(("b.jpg", "b.png"), "b.jpg and b.png would both be written to b.tif"),
        "c.jpg": Status.NO_MASK,
    }
    assert made.notes == ["z.png: this mask has no photo"]


@pytest.mark.parametrize(
    ("output", "overwrite", "allowed"), [("p", False, False), ("p", True, True), ("m", True, False)]
)
def test_inputs_are_protected(plan, output, overwrite, allowed):
    assert bool(plan("p/a.png m/a.png", output=output, overwrite=overwrite).waiting) == allowed


TABLES = [
    'file,prompt,seed\na.jpg,"red, small flower",7\nb.jpg,,\n',
    "\ufeffFile;Prompt;Seed\r\nA.JPG;red, small flower;7,0\r\n;;\r\nb;;\r\n",
    "sep=;\nShoot of May;;\n\n seed ; notes; PROMPT ;file\n7;x;red, small flower;C:\\shoot\\a.jpg\n;;;b.jpg",
    'file\tprompt\tseed\t\ra.jpg\t"red,\nsmall flower"\t7.00\t\rb.jpg\r',
]


@pytest.mark.parametrize("table", TABLES)
def test_prompts_as_spreadsheets_save_them(plan, tmp_path, table):
    (tmp_path / "t.csv").write_bytes(table.encode())
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "C.TXT").write_bytes(b"\xef\xbb\xbfblue bird\r\n")
    made = plan("p/a.jpg p/b.jpg p/c.jpg p/d.jpg m/a.png m/b.png m/c.png m/d.png", table=Path("t.csv"), seed=1)
    assert [(item.prompt, item.seed) for item in made.waiting] == [
        ("red, small flower", 7),
        ("", 1),
        ("blue bird", 1),
        ("", 1),
    ]


@pytest.mark.parametrize(
    ("typed", "expected"), [(None, ("blue bird", "a.txt")), ("", ("", "--prompt")), ("red", ("red", "--prompt"))]
)
def test_a_typed_prompt_outranks_a_caption_beside_the_photo(plan, tmp_path, typed, expected):
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "a.txt").write_text("blue bird")
    assert [(item.prompt, item.prompt_from) for item in plan("p/a.jpg m/a.png", prompt=typed).waiting] == [expected]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"a.jpg,red", "no header row"),
        (b"file,prompt\na.jpg,red, small", "line 2: more cells"),
        (b"file;prompt;seed\na.jpg;red;1.000", 'line 2: the seed "1.000"'),
        (b"file,prompt\na.jpg,red\nA,blue", "lines 2 and 3"),
        (b'file,prompt\na.jpg,"red\nb.jpg,blue\n', "never closed"),
        (b"file,prompt\na.jpg,caf\xe9", "CSV UTF-8"),
    ],
)
def test_an_unclear_table_is_refused_with_the_line(plan, tmp_path, table, cause):
    (tmp_path / "t.csv").write_bytes(table)
    with pytest.raises(InputError, match=rf"t\.csv.*{cause}"):
        plan("p/a.jpg m/a.png", table=Path("t.csv"))
