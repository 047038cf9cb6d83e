import openpyxl
import pytest

from mp_hdl import load, simulate

CLEAN = "a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"


@pytest.fixture
def table(cli, tmp_path):
    def simulate(text, *options, name="t.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return cli("sim", name, *options)

    return simulate


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Half adder, lab 1;;;\n;;;\n" + CLEAN.replace(",", ";") + ";;;\n",
        "Table 1\nInputs,,Outputs,\n" + CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , ").replace("\n", " ,\n\n"),
        CLEAN.replace("0", "FALSE").replace("1", "True"),
        CLEAN.replace("0", "0E+00"),
        CLEAN.replace("\n", ",checked\n"),
        CLEAN.replace("0", "F").replace("1", "T"),
        "Half adder\n" + CLEAN.replace("0", "N").replace("1", "Y"),
        CLEAN.replace("0", "LOW").replace("1", "HIGH"),
        CLEAN.replace("0", "FALSCH").replace("1", "WAHR"),
        "a,b,sum,carry\n0,0,0,N\n0,1,1,N\n1,0,1,N\n1,1,0,Y\n",
        "a,b,sum,carry,note\n0,0,0,0,-\n0,1,1,0,ok\n1,0,1,0,ok\n1,1,0,1,2 in all\n",
        CLEAN.replace("carry\n", "carry\n(bit),(bit),(bit),(bit)\n"),
        "# " + CLEAN,
        "a b\tsum carry\n0 0\t0 0\n0 1\t1 0\n1 0\t1 0\n1 1\t0 1\n",
        "# Truth table\n#\n\na b | sum carry\n~~~~~~~~~~~~\n0 0 | 0 0\n0 1 | 1 0 # one\n1 0|1 0\n1 1 | 0 1\n",
        '"a","b","|","sum","carry"\n0,0,"|",0,0\n0,1,"|",1,0\n1,0,"|",1,0\n1,1,"|",0,1\n',
        CLEAN.replace(",", "|").replace("carry\n", "carry\n-|:-:|-|-\n"),
        CLEAN.replace(",", ";").replace("0", "0,0").replace("1", "1,0"),
        '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
        ",a,b,sum,carry\n0,0,0,0,0\n1,0,1,1,0\n2,1,0,1,0\n3,1,1,0,1\n",
        "row,a,b,,sum,carry\n1,1,1,,0,1\n2,0,1,,1,0\n3,1,0,,1,0\n4,0,0,,0,0\n",
        "| a | b | sum | carry |\n|---|---|---|---|\n"
        + "".join(f"|{row}|\n" for row in CLEAN.replace(",", "|").split()[1:]),
    ],
)
def test_tables_as_people_save_them(table, text):
    status, out, err = table(text)
    assert (status, out) == (0, CLEAN)
    assert "the inputs are a, b; the outputs are sum, carry" in err


def test_columns_may_be_named_like_bits_or_not_at_all(table):
    assert table("x,t,f\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n").out.startswith("x,t,f\n0,0,0\n")
    assert table("0,1\n1,0\n").out == "x[0],y[0]\n0,1\n1,0\n"


def test_columns_named_x_and_y_may_hold_y_and_n(table):
    assert table("Table\nx,y\nN,Y\nY,N\n").out == "x,y\n0,1\n1,0\n"
    assert table("F,T\nT,F\n").out == "x[0],y[0]\n0,1\n1,0\n"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings(table, encoding):
    text = CLEAN.replace("a,", "Tür,", 1)
    assert table(text, encoding=encoding).out == text


def test_a_column_of_y_and_n_is_verified(cli, tmp_path):
    (tmp_path / "right.csv").write_text("a,b,sum,carry\n0,0,0,N\n0,1,1,N\n1,0,1,N\n1,1,0,Y\n")
    (tmp_path / "wrong.csv").write_text("a,b,sum,carry\n0,0,0,Y\n0,1,1,Y\n1,0,1,Y\n1,1,0,N\n")
    assert cli("verify", "right.csv", "wrong.csv").status == 1


@pytest.mark.parametrize(
    "text",
    [
        "P,Q,R,,U\n0,0,0,,1\n0,1,1,,1\n1,0,1,,1\n1,1,0,,1\n",
        "Inputs,,,Output\nP,Q,R,U\n0,0,0,1\n0,1,1,1\n1,0,1,1\n1,1,0,1\n",
    ],
)
def test_a_marked_split_is_obeyed(table, text):
    header, *rows = table(text, "--missing", "0").out.split()
    assert header == "P,Q,R,U"
    assert [row[-1] for row in rows] == [str(1 - row[:-1].count("1") % 2) for row in rows]
    assert len(rows) == 8


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("n[3..0] en | q[3..0]\n~~~~~~~~~~", "{0:04b} {1} | {2:04b}"),
        ("n[3..0] en | q[3..0]", "{0:X} {1} | {2:X}"),
        ('"n[3..0]",,,,"en","|","q[3..0]",,,', '{3},{1},"|",{4}'),
        ("n[3:0],en,q[3:0]", "{0},{1},{2:#x}"),
        ("n[3:0],en,q[3:0]", "{0:b},{1},{2:b}"),
    ],
)
def test_buses(table, header, line):
    sums = [(n, en, (n + en) % 16) for n in range(16) for en in (0, 1)]
    lines = [line.format(n, en, q, ",".join(f"{n:04b}"), ",".join(f"{q:04b}")) for n, en, q in sums]
    names, *rows = table("\n".join([header, *lines]), name="t.txt").out.split()
    found = set()
    for row in rows:
        bits = dict(zip(names.split(","), map(int, row.split(",")), strict=True))
        n, q = (sum(bits[f"{name}[{at}]"] << at for at in range(4)) for name in "nq")
        found.add((n, bits["en"], q))
    assert found == set(sums)


@pytest.mark.parametrize(
    ("cell", "other", "values"),
    [("1E0", "2AF", [0x1E0, 0x2AF]), ("1.200e+03", "4095", [1200, 4095]), ("1'200", "4095", [1200, 4095])],
)
def test_the_numbers_of_a_bus(tmp_path, cell, other, values):
    (tmp_path / "t.csv").write_text(f"a,n[11..0]\n0,{cell}\n1,{other}\n")
    assert simulate(load(tmp_path / "t.csv"), {"a": [0, 1]})["n"] == values


def test_a_number_that_may_be_one_or_a_thousand_is_refused(table):
    status, _, err = table("a;n[11..0]\n0;1.000\n1;4095\n")
    assert (status, "line 2" in err, "not '1.000'" in err) == (2, True, True)


def test_equations_in_a_text_file_get_a_hint(table):
    assert "a file of equations must end in .expr" in table("y = a & b\n", name="t.txt").err


def test_a_bus_may_have_dont_cares(table):
    assert (
        table("n[1..0] | y\n1- | 1\n0x | 0\n", name="t.txt").out
        == "n[0],n[1],y\n0,0,0\n0,1,1\n1,0,0\n1,1,1\n"
    )


@pytest.mark.parametrize("missing", ["error", "0", "dont-care"])
@pytest.mark.parametrize("open_row", ["-,-,-", "1,-,-", "1,1,-"])
def test_a_stated_value_wins_over_an_open_one(table, open_row, missing):
    text = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"
    assert table(f"{text}{open_row}\n", "--outputs", "y", "--missing", missing).out == text


def test_spreadsheets(cli, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on lab", 1])
    sheet = book.create_sheet("Adder")
    for row in (["Half adder"], [], [None, "a", "b", "sum", "carry"]):
        sheet.append(row)
    for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
        sheet.append([None, a, str(b), a != b, float(a * b)])
    sheet.merge_cells("B4:B5")
    book.save(tmp_path / "t.xlsx")
    assert cli("sim", "t.xlsx").out == CLEAN
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    assert "the sheets 'Adder' and 'Adder Copy' may each hold the rows" in cli("sim", "t.xlsx").err
    (tmp_path / "t.xlsx").write_text(CLEAN)
    assert "error: t.xlsx: cannot be read as a spreadsheet" in cli("sim", "t.xlsx").err


def test_outputs_may_stand_anywhere(table):
    assert (
        table("y,a,b\n1,1,-\n0,0,0\n1,0,1\n", "--outputs", "Y").out == "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n"
    )


def test_missing_rows(table):
    text = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n"
    assert table(text, "--outputs", "y", "--missing", "0").out.endswith("1,1,0\n")
    # As a don't-care, the row lets one OR neuron do.
    assert table(text, "--outputs", "1", "--missing", "dont-care").out.endswith("1,1,1\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,y\n0,0,0\n0,1,1\n1,1,1\n", ["--outputs", "y"], "the row a=1 b=0 is missing; add it, or say"),
        ("a,b,y\n0,0,0\n0,1,1\n1,1,1\n", [], "cannot tell the inputs from the outputs, since 3 rows are not"),
        ("a,b,y\n0,0,0\n0,1,1\n1,1,1\n0,1,0\n", [], "since line 3 and line 5 both start with 0,1"),
        (
            "a,y\n0,0\n1,1\n0,1\n",
            ["--outputs", "y"],
            "line 4 and line 2 contradict each other: for a=0, 'y' is 1",
        ),
        ("a,y\n0,2\n1,1\n", [], "line 2: 'y' must be 0, 1 or - for don't-care, not '2'"),
        ("a,b,y\n0,0,0\n0,1\n", [], "line 3: 'y' must be 0, 1 or - for don't-care, not empty"),
        ("a,y\n0,0\n1,1,1\n", [], "line 3: '1' is in column 3, which has no name on line 1"),
        (CLEAN, ["--outputs", "cary"], "--outputs names 'cary', which is no column; did you mean 'carry'?"),
        (CLEAN.replace("b,", "a,"), [], "each input needs its own name, but 'a' is repeated"),
        (
            "a,b,c,y\n0,0,1,1\n0,1,0,1\n1,0,0,1\n1,1,1,1\n",
            [],
            "'y' never changes, so this may be the whole table of c, y for the inputs a, b, or only some rows for the inputs a, b, c; name the outputs with --outputs",
        ),
        (
            "a,b,y,door\n0,0,0,shut\n0,1,1,shut\n1,0,1,shut\n1,1,0,open\n",
            [],
            "line 2: 'door' must be 0, 1 or -",
        ),
        ("a,b,y,z\n0,0,0,\n0,1,1,\n1,0,1,\n1,1,0,✓\n", [], "line 2: 'z' must be 0, 1 or -"),
        ("a,y,z\n0,1,#REF!\n1,0,#REF!\n", [], "line 2: 'z' must be 0, 1 or -"),
        (
            "a,b,y\nO,o,I\n1,1,1\n",
            ["--outputs", "1", "--missing", "0"],
            "the header may be line 1, 'a,b,y', or line 2, 'O,o,I'",
        ),
        ('a,y,note\n0,1,"\n1,0,"\n', [], 'line 2: a quote (") makes one cell'),
        (
            "a,q[7..0]\n0,12\n1,13\n",
            [],
            "line 2: '12' in 'q[7..0]' is 00001100 if decimal, but 00010010 if hexadecimal",
        ),
        ("a,q[1..0]\n0,3\n1,4\n", [], "line 3: 'q[1..0]' must be 2 bits, or a number that fits them"),
        ("", [], "a truth table needs rows of 0 and 1"),
    ],
)
def test_bad_tables(table, text, options, message):
    status, out, err = table(text, *options)
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("error: t.csv: ") and message in err
