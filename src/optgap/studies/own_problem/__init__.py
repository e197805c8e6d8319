"""The parts of the `custom` study, from a user's files to a saved winner and its decisions."""
