"""Tables in which one sample is several rows: the time slots of a day, or the items of a day.

`slots` and `items` read such a table into a `Series`, and `features` turns that into samples.
"""
