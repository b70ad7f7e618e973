from bot.parsers.tables import TableImportRequest, parse_tables


def parse_single_table(filename, data, name):
    (imported,) = parse_tables(filename, data, TableImportRequest(name, is_name_explicit=True)).tables
    return imported.table
