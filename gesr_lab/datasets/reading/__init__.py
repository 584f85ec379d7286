"""The steps of `read_table`: bytes, text, records, layout, numbers, table."""
