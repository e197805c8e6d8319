"""Readers of users' files.

`formats` turns a file into a `Grid` of cells, `sheet` finds the table in it, and `numerals` and
`dates` read its cells. `prices`, `factors` and `table` say what the columns mean.
"""
