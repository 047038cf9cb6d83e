import pytest

CLEAN = "a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"


@pytest.fixture
def table(cli, tmp_path):
    def simulate(text, *options):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return cli("sim", "t.csv", *options)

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
        ("", [], "a truth table needs rows of 0 and 1"),
    ],
)
def test_bad_tables(table, text, options, message):
    status, out, err = table(text, *options)
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("error: t.csv: ") and message in err
