from support import codes

import fitcheck

TEXT = """Stock on hand

id;day;price;shop;typo;void;name
1;13.02.2024;1,50 €;north;1;;Ann
2;14.02.2024;NA;North;2o;;Bob
3;15.02.2024;1.200,00 €;south;3;;Cy
"""


def test_each_column_is_described(write):
    result = fitcheck.columns(write(TEXT))
    assert [tuple(column.values()) for column in result.to_dict()["columns"]] == [
        ("id", "number", 0, 1, 3, None, False, "identifier"),
        ("day", "date", 0, "2024-02-13", "2024-02-15", None, True, None),
        ("price", "number", 1, 1.5, 1200, None, True, None),
        ("shop", "labels", 0, None, None, ["North", "south"], True, None),
        ("typo", "number", 1, 1, 3, None, False, "see the note"),
        ("void", "empty", 3, None, None, None, False, "empty"),
        ("name", "labels", 0, None, None, None, False, "identifier or free text"),
    ]
    assert codes(result)[0] == "unreadable_column"
    assert "'2o' on line 5" in result.notes[0].message


def test_gaps_are_counted_in_a_column_of_identifiers(write):
    cells = [{3: "", 5: " n/a", 7: "?"}.get(row % 100, f"id{row}") for row in range(3_000)]
    path = write("code,y\n" + "".join(f"{cell},{row}\n" for row, cell in enumerate(cells)))
    result = fitcheck.columns(path, missing="?")
    assert (result.columns[0].missing, result.rows.used) == (90, 2_910)
