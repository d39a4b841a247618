"""Test cases that are written as a table of words."""


def cells(table):
    """Each cell with the names of its row and its column. A dash is None."""
    columns, *rows = (line.split() for line in table.strip().splitlines())
    return [
        (name, column, None if cell == "-" else cell)
        for name, *row in rows
        for column, cell in zip(columns, row, strict=True)
    ]
