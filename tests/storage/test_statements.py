"""The mapping from write classes to SQL statements."""

import pytest
from sqlalchemy.dialects import postgresql, sqlite

from bot.storage import writes
from bot.storage.statements import build_statements, get_parameter_names

WRITE_TYPES = writes.DatabaseWrite.__subclasses__()


@pytest.mark.parametrize("dialect", [sqlite.dialect(), postgresql.dialect()], ids=lambda dialect: dialect.name)
def test_each_write_class_has_a_statement_that_binds_exactly_its_fields(dialect):
    statements = build_statements(dialect.name)
    assert set(statements) == set(WRITE_TYPES)
    for write_type, statement in statements.items():
        parameters = statement.compile(dialect=dialect).binds
        required_names = {name for name, parameter in parameters.items() if parameter.required}
        assert required_names == set(get_parameter_names(write_type)), write_type
