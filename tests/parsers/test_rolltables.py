import pytest

from bot.errors import UserError
from bot.parsers.tables import TableImportRequest, parse_tables
from bot.rules.core.roll_tables import RollTableRow
from tests.support.file_builders import encode_json

DEFAULT_REQUEST = TableImportRequest("export")


def parse_results(*results, name="Fumbles", request=DEFAULT_REQUEST):
    document = {
        "name": name,
        "formula": "1d4",
        "results": [{"range": [low, high], "description": text} for low, high, text in results],
    }
    (imported,) = parse_tables("export.json", encode_json(document), request).tables
    return imported.table


def test_results_with_the_same_range_are_combined():
    table = parse_results((1, 1, "Trip. Fall prone"), (2, 4, "Miss"), (1, 1, "Drop"))
    assert table.rows == (RollTableRow(1, 1, "Trip + Drop", "Trip: Fall prone."), RollTableRow(2, 4, "Miss"))


def test_partially_overlapping_ranges_are_split():
    assert parse_results((1, 3, "Trip"), (3, 4, "Drop")).rows == (
        RollTableRow(1, 2, "Trip"),
        RollTableRow(3, 3, "Trip + Drop"),
        RollTableRow(4, 4, "Drop"),
    )


@pytest.mark.parametrize(
    ("results", "expected_error"),
    [([(1, 4, "Trip")] * 21, "draws 21 results"), ([(1, 4, "a" * 3_001)] * 2, "more than 6,000 characters")],
)
def test_combined_results_are_limited(results, expected_error):
    with pytest.raises(UserError, match=expected_error):
        parse_results(*results)


@pytest.mark.parametrize(
    ("declared_name", "import_request", "expected_name"),
    [
        ("Fumbles", DEFAULT_REQUEST, "Fumbles"),
        ("", DEFAULT_REQUEST, "export"),
        ("Fumbles", TableImportRequest("Mine", is_name_explicit=True), "Mine"),
    ],
)
def test_name_precedence_is_option_then_document_then_filename(declared_name, import_request, expected_name):
    assert parse_results((1, 4, "Miss"), name=declared_name, request=import_request).name == expected_name
