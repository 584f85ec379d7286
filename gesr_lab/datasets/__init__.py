"""Tables, the table reader and the problem catalogue."""
