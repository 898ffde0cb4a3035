"""One class for each kind of row. A record's fields are its table's columns, and its Arrow schema is derived from them.

Names and stored values are part of the format. A new column is a new field whose default is None.
"""
