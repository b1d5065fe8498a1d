"""The one mapping between messages and library objects, with a module for each area of the schema.

`read_x(message)` gives a library object and trusts nothing. `write_x(object)` gives a message.
"""
